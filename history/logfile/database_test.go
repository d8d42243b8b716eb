package logfile

import (
	"testing"
	"time"

	"lurker/history"
)

func FuzzDatabaseRows(f *testing.F) {
	f.Add("", "@msgid=m1 :otto!o@host.test PRIVMSG @#tea :\x01ACTION waves\x01")
	f.Add("", ":otto MODE #tea +ov-b pia")
	f.Add("kick", `{"from":{"nick":"otto"},"target":{"nick":"pia"},"text":"out"}`)
	const when = "2026-03-04T09:15:09.000Z"
	f.Fuzz(func(t *testing.T, kind, content string) {
		for stamp, parse := range map[string]func(*databaseRow, *history.Record) error{when: parseSojuRow, "1772615709000": parseLoungeRow} {
			r, source := history.Record{Log: history.Log{Target: "#tea"}}, Source{latest: latestTime()}
			if parse(&databaseRow{time: stamp, kind: kind, content: content}, &r) != nil || source.complete(&r) != nil {
				continue
			}
			if got := r.Time.UTC().Format(time.DateTime); got != "2026-03-04 09:15:09" || r.Target != "#tea" {
				t.Fatalf("the content has moved the row to %s at %s", r.Target, got)
			}
		}
	})
}
