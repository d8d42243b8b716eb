package api

import (
	"net/http"
	"testing"

	"lurker/internal/rig"
)

func FuzzParseBotURL(f *testing.F) {
	for _, seed := range []string{"https://uproar.test/api/bots/b-1/made-up-token", " <http://[::1]:80/api/bots/b/made.up~token/>\n", "http://a@b/api/bots//"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		bot, err := ParseBotURL(text)
		if err != nil {
			return
		}
		again, err := ParseBotURL(bot.url(bot.Token))
		rig.Check(t, err)
		rig.Equal(t, again, bot, "the bot at which requests arrive")
	})
}

func FuzzRefusal(f *testing.F) {
	f.Add(`{"error":"rate limit exceeded","retry_after":1.5}`, "2")
	f.Add(`{"error":"a\r\nb","retry_after":-1e300}`, "99999999999999999999")
	f.Add("<html>", "-1")
	f.Fuzz(func(t *testing.T, body, retryAfter string) {
		e := refusal(http.StatusTooManyRequests, http.Header{"Retry-After": {retryAfter}}, body)
		rig.Omits(t, e.Text, "\r", "\n")
		rig.Equal(t, e.RetryAfter >= 0, true, e.RetryAfter)
	})
}
