package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func smallScript(t *testing.T, lines int) *script {
	t.Helper()
	chat, err := newScript(generateCorpus(1, 2_000), lines, time.Now())
	must(t, err)
	return chat
}

func TestGeneratedCorpusFollowsItsSeed(t *testing.T) {
	one, again, other := generateCorpus(1, 100), generateCorpus(1, 100), generateCorpus(2, 100)
	if !slices.Equal(one.remarks, again.remarks) || slices.Equal(one.remarks, other.remarks) {
		t.Error("the seed alone must decide the chat")
	}
}

func TestCorpusFiles(t *testing.T) {
	const text = "ann\thello there\nbo\ta\ttab\n"
	var zipped strings.Builder
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(text))
	must(t, errors.Join(err, zipper.Close()))
	open := func(name, content string) (corpus, error) {
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return openCorpus(path, 0)
	}
	for name, content := range map[string]string{"chat.tsv": text, "chat.tsv.gz": zipped.String()} {
		got, err := open(name, content)
		if want := []remark{{"ann", "hello there"}, {"bo", "a\ttab"}}; err != nil || !slices.Equal(got.remarks, want) {
			t.Errorf("%s: got %v, %v", name, got.remarks, err)
		}
	}
	if _, err := open("bad.tsv", text+"no tab\n"); err == nil || !strings.Contains(err.Error(), "bad.tsv:3") {
		t.Errorf("got %v, want an error that names line 3", err)
	}
}

func TestTermsCountLinesNotWords(t *testing.T) {
	var lines []line
	for text, times := range map[string]int{"The cat sat": 7, "the cat, the the": 1, "a catalog": 5, "once once once once once": 1} {
		lines = append(lines, slices.Repeat([]line{{remark: remark{text: text}}}, times)...)
	}
	got, err := pickTerms(lines)
	if want := (terms{term{"the", 8}, term{"catalog", 5}, term{"cat sat", 7}, term{"cat", 5}}); err != nil || got != want {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestEverySearchHasItsAnswerInTheFirstTenth(t *testing.T) {
	for _, size := range []int{minLines, 12_345, 60_010} {
		chat := smallScript(t, size)
		for _, search := range searches(chat) {
			var found []message
			for i := 0; i < chat.tenth() && len(found) < search.want.count; i++ {
				if search.want.fits(i) {
					found = append(found, message{Time: chat.timeOf(i), Nick: chat.lines[i].nick})
				}
			}
			if err := search.want.check(found); err != nil {
				t.Errorf("%d lines, %s: %v", size, search.name, err)
			}
		}
		if last := chat.timeOf(size - 1); last.After(time.Now()) {
			t.Errorf("%d lines end in the future, at %v", size, last)
		}
	}
}

func TestWrongAnswersFail(t *testing.T) {
	chat := smallScript(t, minLines)
	said := func(i int) message { return message{Time: chat.timeOf(i), Nick: chat.lines[i].nick} }
	want := chat.inBusyChannel(2, 0, 50)
	must(t, want.check([]message{said(0), said(50)}))
	for name, answer := range map[string][]message{
		"empty":         nil,
		"short":         {said(0)},
		"repeated":      {said(0), said(0)},
		"other channel": {said(0), said(4)},
		"out of range":  {said(0), said(100)},
		"other nick":    {said(0), {Time: chat.timeOf(50), Nick: "nobody"}},
		"no time":       {said(0), {Nick: said(50).Nick}},
	} {
		if want.check(answer) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestNetworkTagsLinesAsAsked(t *testing.T) {
	for _, caps := range []string{"", "server-time", "server-time message-tags"} {
		chat := smallScript(t, minLines)
		chat.msgids = true
		n, err := startNetwork(t.Context(), chat)
		must(t, err)
		conn, err := dial(t.Context(), n.port)
		must(t, err)
		bouncer := &ircClient{Conn: conn, reader: bufio.NewReader(conn)}
		joining, err := bouncer.exchange(fmt.Sprintf("CAP LS\r\nNICK a\r\nUSER a 0 * a\r\nCAP REQ :%s\r\nCAP END\r\nJOIN #quiet", caps),
			func(m ircMessage) bool { return m.command == "366" })
		must(t, err)
		must(t, n.pour(n.render(3)...))
		must(t, n.pour(n.afterword("done")))
		said, err := bouncer.readUntil(func(m ircMessage) bool { return m.param(1) == "done" })
		must(t, errors.Join(err, conn.Close()))

		stamp := func(i int) string {
			if caps == "" {
				return ""
			}
			return chat.stamp(i)
		}
		for _, raw := range joining[1:] {
			if parseIRC(raw).time != stamp(-1) {
				t.Errorf("caps %q: %q should have the time before the first line", caps, raw)
			}
		}
		for i, l := range chat.lines[:3] {
			want := ircMessage{time: stamp(i), nick: l.nick, command: "PRIVMSG", params: []string{l.channel, l.text}}
			if !reflect.DeepEqual(parseIRC(said[i]), want) || strings.Contains(said[i], "msgid=") != strings.Contains(caps, "message-tags") {
				t.Errorf("caps %q: got %q, want %v", caps, said[i], want)
			}
		}
	}
}

func TestReadyLine(t *testing.T) {
	got, err := parseAccess("irc-user=a/b irc-pass=c=d")
	if want := (access{ircUser: "a/b", ircPass: "c=d"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{"token=x", "mcp-token="} {
		if _, err := parseAccess(bad); err == nil {
			t.Errorf("%q passed", bad)
		}
	}
}

func TestReportComparesRightAnswersWithEachPeer(t *testing.T) {
	got := report([]result{
		{subject, []figure{{"rate", rateUnit, 120_000, 0, nil}, {"read", latencyUnit, 3, 2, nil}, {"own", bytesUnit, 212, 0, nil}}},
		{"A", []figure{{"rate", rateUnit, 4_000, 0, nil}, {"read", latencyUnit, 1.5, 1.5, nil}}},
		{"B", []figure{{"rate", rateUnit, 40_000, 0, nil}, {"read", latencyUnit, 0.1, 0.1, errors.New("empty")}}},
	})
	for _, want := range []string{
		"|  | lurker | A | B | lurker against A | lurker against B |",
		"| rate | 120,000 | 4,000 | 40,000 | 30× better | 3× better |",
		"| read | 3 ms | 1.5 ms | wrong | 2× worse |  |",
		"| own | 212 B | – | – |  |  |",
		"| read | 2 → 3 ms (1.50×) | 1.5 → 1.5 ms (1.00×) | wrong |",
		"- B, read: empty",
	} {
		if !strings.Contains(got, want+"\n") {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestNumbers(t *testing.T) {
	for value, want := range map[float64]string{0.04812: "0.0481", 99.94: "99.9", 99.97: "100", 1234567.8: "1,234,568"} {
		if got := number(value); got != want {
			t.Errorf("%v: got %s, want %s", value, got, want)
		}
	}
}
