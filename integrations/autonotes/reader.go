package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

// What one scan may read, which bounds what it costs.
const (
	maxReads     = 80
	maxReadBytes = 300_000
)

// readTools are all of lurker's tools that the model gets, with the arguments that it may set. The list is fixed here,
// not taken from the server's hints, because chat text can talk a model into anything.
var readTools = map[string]struct {
	description string
	arguments   []string
	run         func(*reader, context.Context, arguments) (string, error)
}{
	"recent_messages": {"Read more of the conversation, oldest line first.",
		[]string{"limit", "before", "after", "around"}, (*reader).recent},
	"search_messages": {"Search older history, newest line first.",
		[]string{"query", "nick", "limit", "before"}, (*reader).search},
	"get_nick_note": {"Read the user's current note on someone who spoke.",
		[]string{"nick"}, (*reader).note},
}

// mistake is a fault in the model's request. The model is told, and may try again.
type mistake string

func (m mistake) Error() string { return string(m) }

// line is a message as both the model and the user see it.
type line struct {
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Target string    `json:"target,omitempty"`
	Type   string    `json:"type,omitempty"`
	Nick   string    `json:"nick"`
	Self   bool      `json:"self,omitempty"`
	Text   string    `json:"text"`
}

type row struct {
	line
	NetworkID int64 `json:"networkId"`
	Ignored   bool  `json:"fromIgnored"`
	Encrypted bool  `json:"e2e"`
}

// reader stands between the model and lurker. It keeps the model to what the user chose, and remembers what it showed.
type reader struct {
	lurker *lurker
	subject
	report func(format string, args ...any)

	lines        map[int64]line
	speakers     map[string]string // as each spells it, by lower-case nick
	notesRead    map[string]bool   // by that spelling
	reads, bytes int
}

func newReader(l *lurker, about subject, report func(string, ...any)) *reader {
	return &reader{lurker: l, subject: about, report: report,
		lines: map[int64]line{}, speakers: map[string]string{}, notesRead: map[string]bool{}}
}

// tools describes the read tools to the model. An MCP tool's JSON Schema serves as it is, less some properties.
func (r *reader) tools() (tools []anthropic.ToolUnionParam) {
	for _, name := range slices.Sorted(maps.Keys(readTools)) {
		offered := r.lurker.tools[name]
		if offered == nil {
			continue
		}
		schema, _ := offered.InputSchema.(map[string]any)
		properties, _ := schema["properties"].(map[string]any)
		tools = append(tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: name, Description: anthropic.String(readTools[name].description),
			InputSchema: anthropic.ToolInputSchemaParam{Properties: only(properties, readTools[name].arguments)},
		}})
	}
	return tools
}

func only(all map[string]any, names []string) map[string]any {
	kept := map[string]any{}
	for _, name := range names {
		if value, ok := all[name]; ok {
			kept[name] = value
		}
	}
	return kept
}

// use runs a tool for the model.
func (r *reader) use(ctx context.Context, name string, input json.RawMessage) (string, error) {
	tool, known := readTools[name]
	if !known {
		r.report("Refused the model a tool that it does not have: %.40s", name)
		return "", mistake("There is no such tool.")
	}
	var args arguments
	if err := json.Unmarshal(input, &args); err != nil {
		return "", mistake("The input must be an object.")
	}
	if r.reads++; r.reads > maxReads {
		return "", mistake(timeIsUp)
	}
	return tool.run(r, ctx, only(args, tool.arguments))
}

func (r *reader) recent(ctx context.Context, args arguments) (string, error) {
	args["target"], args["countBy"] = r.Target, "chat"
	text, count, err := r.fetch(ctx, "recent_messages", args)
	if err == nil {
		r.report("Read %s of %s", plural(count, "line"), r.Target)
	}
	return text, err
}

func (r *reader) search(ctx context.Context, args arguments) (string, error) {
	if !r.Wide {
		args["target"] = r.Target
	}
	text, count, err := r.fetch(ctx, "search_messages", args)
	if err == nil {
		what := "Searched"
		if query, ok := args["query"].(string); ok && query != "" {
			what += fmt.Sprintf(" for “%.80s”", query)
		}
		if nick, ok := args["nick"].(string); ok && nick != "" {
			what += fmt.Sprintf(" among the lines of %.40s", nick)
		}
		r.report("%s: %s", what, plural(count, "line"))
	}
	return text, err
}

// fetch returns messages as one JSON object a line, a form in which no text can pass for another message.
func (r *reader) fetch(ctx context.Context, tool string, args arguments) (text string, count int, err error) {
	args["networkId"] = r.Network.ID
	page, err := call[struct{ Messages []row }](ctx, r.lurker, tool, args)
	if err != nil {
		return "", 0, err
	}
	rows := slices.DeleteFunc(page.Messages, func(m row) bool { return !r.mayShow(m) })
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, m := range rows {
		if err := encoder.Encode(r.brief(m.line)); err != nil {
			return "", 0, err
		}
	}
	if r.bytes+out.Len() > maxReadBytes {
		return "", 0, mistake("That is more text than one scan may read. Ask for fewer lines.")
	}
	r.bytes += out.Len()
	for _, m := range rows {
		if r.lines[m.ID] = m.line; !m.Self {
			r.speakers[strings.ToLower(m.Nick)] = m.Nick
		}
	}
	return fmt.Sprintf("%s(%s)", &out, plural(len(rows), "line")), len(rows), nil
}

// mayShow judges each result, since a query's own in: and on: can name any buffer.
func (r *reader) mayShow(m row) bool {
	spoken := m.Nick != "" && slices.Contains([]string{"message", "action", "notice"}, m.Type)
	chosen := m.Target == r.Target || r.Wide && slices.ContainsFunc(r.Network.Buffers, func(b buffer) bool {
		return b.Kind == "channel" && b.Target == m.Target
	})
	return spoken && chosen && m.NetworkID == r.Network.ID && !m.Encrypted && !m.Ignored
}

// brief leaves out what goes without saying, since every token is paid for.
func (r *reader) brief(l line) line {
	if l.Target == r.Target {
		l.Target = ""
	}
	if l.Type == "message" {
		l.Type = ""
	}
	l.Time = l.Time.Truncate(time.Second)
	return l
}

func (r *reader) note(ctx context.Context, args arguments) (string, error) {
	asked, _ := args["nick"].(string)
	nick, spoke := r.speaker(asked)
	if !spoke {
		return "", mistake("Nobody of that nick spoke in the lines that you have read.")
	}
	note, err := r.lurker.note(ctx, r.Network.ID, nick)
	if err != nil {
		return "", err
	}
	r.notesRead[nick] = true
	r.report("Looked up your note on %s", nick)
	text, err := json.Marshal(map[string]string{"nick": nick, "note": note})
	return string(text), err
}

func (r *reader) speaker(nick string) (spelling string, spoke bool) {
	spelling, spoke = r.speakers[strings.ToLower(strings.TrimSpace(nick))]
	return spelling, spoke
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}
