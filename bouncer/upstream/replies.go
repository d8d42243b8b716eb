package upstream

import (
	"slices"
	"strings"

	"gopkg.in/irc.v4"

	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// The answer to a query may come after its fence or label, as when another server gives it. So a query
// lasts until the numeric that ends it.
var (
	queryEnds = map[string]string{"WHOIS": "318", "WHOWAS": "369", "WHO": "315", "LIST": "323", "NAMES": "366"}
	listEnds  = map[string]string{"b": "368", "e": "349", "I": "347", "q": "729"}
	// endOf maps the numerics of each query to the one that ends it.
	endOf = func() map[string]string {
		ends := map[string]string{}
		for _, numerics := range []string{
			"318 275 276 301 307 310 311 312 313 317 319 320 330 335 338 344 378 379 671",
			"369 314 406", "315 352 354", "323 321 322", "366 353", "368 367", "349 348", "347 346", "729 728",
		} {
			for numeric := range strings.FieldsSeq(numerics) {
				ends[numeric] = numerics[:3]
			}
		}
		return ends
	}()
	// These come when they please, and so answer no request.
	unprompted = []string{"396", "600", "601", "604", "605", "718", "730", "731", "900", "901"}
	// These lie outside the 400s and 500s, and are refusals all the same.
	otherRefusals = []string{"FAIL", "263", "696", "697", "698", "707", "712", "713", "714", "716", "723", "742", "926", "936", "972", "974"}
)

func (c *conn) endOfQuery(line *irc.Message) string {
	if line.Command == "MODE" && len(line.Params) == 2 && c.status.Support.IsChannel(line.Params[0]) {
		if letter := strings.TrimPrefix(line.Params[1], "+"); strings.Contains(c.status.Support.ListModes, letter) {
			return listEnds[letter]
		}
	}
	return queryEnds[line.Command]
}

func (in *incoming) isRefusal() bool {
	code := in.Command
	// A missing MOTD is no failure, and a forwarded join goes on elsewhere.
	return irctext.IsNumeric(code) && (code[0] == '4' || code[0] == '5') && code != "422" && code != "470" ||
		slices.Contains(otherRefusals, code)
}

// isNews reports whether a numeric concerns every client although one asked: it comes with a channel
// that we have joined, or changes our away state.
func (in *incoming) isNews() bool {
	switch in.Command {
	case "305", "306":
		return true
	case "332", "333", "353", "366":
		return in.request != nil && in.request.has("JOIN")
	}
	return false
}

func (r *request) has(command string) bool {
	return slices.ContainsFunc(r.lines, func(line outgoing) bool { return line.Command == command })
}

// attribute returns the request that a line answers, or nil.
func (c *conn) attribute(in *incoming, audience audience) *request {
	if len(c.inflight) == 0 {
		return nil
	}
	if in.batch != nil && in.batch.request != nil {
		return in.batch.request
	}
	if in.Command == "BATCH" && strings.HasPrefix(in.Params[0], "-") && c.batches[in.Params[0][1:]] != nil {
		return c.batches[in.Params[0][1:]].request
	}
	if token, _, ok := strings.Cut(in.Tags["label"], "."); ok {
		return c.oldest(func(r *request) bool { return r.token == token })
	}
	beforeFence := func(r *request) bool { return !r.labeled && (r.unanswered > 0 || r.sent < len(r.lines)) }
	switch {
	case in.isRefusal():
		return c.oldest(func(r *request) bool { return (beforeFence(r) || len(r.awaited) > 0) && c.isAbout(in, r) })
	case !irctext.IsNumeric(in.Command):
		if c.isMe(in.Name) {
			return c.oldest(func(r *request) bool { return beforeFence(r) && r.has(in.Command) })
		} else if in.Command != "NOTICE" || !in.isFromServer() {
			return nil
		}
	case slices.Contains(unprompted, in.Command):
		return nil
	}
	awaits := func(r *request) bool { return slices.Contains(r.awaited, endOf[in.Command]) }
	// A JOIN draws a list of names too.
	if r := c.oldest(func(r *request) bool {
		return awaits(r) || endOf[in.Command] == "366" && beforeFence(r) && r.has("JOIN")
	}); r != nil {
		return r
	}
	// What is left is a guess. The link's own requests hide their replies, so they take only state.
	if r := c.oldest(beforeFence); r != nil && (r.Origin != nil || audience == state) {
		return r
	}
	return nil
}

func (c *conn) oldest(fits func(*request) bool) *request {
	if at := slices.IndexFunc(c.inflight, fits); at >= 0 {
		return c.inflight[at]
	}
	return nil
}

// isAbout reports whether a refusal names nothing, or something that the request named.
func (c *conn) isAbout(refusal *incoming, r *request) bool {
	if len(refusal.Params) < 3 {
		return true
	}
	support := c.status.Support
	subjects := refusal.Params[1 : len(refusal.Params)-1]
	if refusal.Command == "FAIL" {
		subjects = refusal.Params[:1]
	}
	for _, line := range r.lines[:r.sent] {
		names := []string{line.Command}
		for i, param := range line.Params {
			if i == 0 || !irctext.IsChat(line.Command) {
				names = append(names, strings.Split(param, ",")...)
			}
		}
		for _, name := range names {
			_, bare := support.SplitStatus(name)
			bare, _, _ = strings.Cut(bare, "@")
			if slices.ContainsFunc(subjects, func(subject string) bool {
				return support.Casemap.Equal(subject, name) || support.Casemap.Equal(subject, bare) ||
					line.Command == "MODE" && len(subject) == 1 || line.Command == "NICK" && nickRefusals[refusal.Command]
			}) {
				return true
			}
		}
	}
	return false
}

// These may name the nick as the server cut it, or a channel that forbids the change.
var nickRefusals = map[string]bool{"432": true, "435": true, "437": true, "438": true, "447": true}

// onReply takes in a line that answers a request.
func (c *conn) onReply(in *incoming) {
	r := in.request
	r.heard = true
	if r.outcome != nil && r.Origin != nil && len(r.replies) < maxReplies {
		r.replies = append(r.replies, in.Message)
	}
	if at := slices.Index(r.awaited, in.Command); at >= 0 {
		r.awaited = slices.Delete(r.awaited, at, at+1)
	}
	if !in.isRefusal() {
		return
	}
	if r.refusal == nil {
		text := irctext.Strip(in.Trailing())
		r.refusal = fault.Decline("refused", "the server refused: %s", text).With("numeric", in.Command).With("text", text)
	}
	if r.has("JOIN") && len(c.refusedJoins) < link.MaxChannels {
		c.refusedJoins[c.roster.casemap.Fold(in.Param(1))] = true
		c.keepGapOpen(in.Param(1))
	}
	if r.speaks {
		c.retract(in)
	}
	if r.Speech != nil && r.sent < len(r.lines) { // The rest would fare no better.
		r.lines = r.lines[:r.sent]
		c.queued = slices.DeleteFunc(c.queued, func(other *request) bool { return other == r })
		c.awaitVerdict(r)
	}
}
