package webui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"lurker/bouncer"
	"lurker/history"
)

const historyPath = "/settings/history"

var historySection = Section{
	Path: historyPath, Title: "History and export", Group: Account,
	Page: func(r *Request) (templ.Component, error) {
		networks, networksErr := r.Caller.Networks()
		rules, rulesErr := r.Caller.Retentions()
		buffers, buffersErr := r.Caller.Buffers(0)
		return historyPage(r, networks, rules, buffers), cmp.Or(networksErr, rulesErr, buffersErr)
	},
	Actions: map[string]Action{"keep": func(r *Request) (string, error) { return keep(r, r.ID("network"), "") }},
	Routes: map[string]func(*Request) error{
		"GET " + historyPath + "/export.zip": func(r *Request) error {
			name := "lurker-" + r.Caller.Account().Name + "-" + time.Now().Format(time.DateOnly) + ".zip"
			return r.download(name, "application/zip", func(w io.Writer) error { return r.Caller.Export(r.Context(), w) })
		},
	},
}

var bufferHistorySection = Section{
	Path: historyPath + "/{buffer}", Title: "History and export", Group: Account,
	Page: func(r *Request) (templ.Component, error) {
		buffer, name, err := namedBuffer(r)
		if err != nil {
			return nil, err
		}
		rules, err := r.Caller.Retentions()
		return bufferHistoryPage(r, buffer, name, rules), err
	},
	Actions: map[string]Action{
		"keep": func(r *Request) (string, error) {
			buffer, err := r.Caller.Buffer(r.ID("buffer"))
			if err != nil {
				return "", err
			}
			return keep(r, buffer.NetworkID, buffer.Name)
		},
		"clear": func(r *Request) (string, error) {
			// Closing the tab must not leave the buffer half cleared.
			count, err := r.Caller.ClearBuffer(context.WithoutCancel(r.Context()), r.ID("buffer"))
			return fmt.Sprintf("The history is cleared. Lines deleted: %d.", count), err
		},
	},
	Routes: map[string]func(*Request) error{
		"GET " + historyPath + "/{buffer}/text": func(r *Request) error {
			buffer, name, err := namedBuffer(r)
			if err != nil {
				return err
			}
			return r.download(unfitForFile.ReplaceAllString(name, "-")+".txt", "text/plain; charset=utf-8", func(w io.Writer) error {
				return r.Caller.ExportText(r.Context(), buffer.ID, w)
			})
		},
	},
}

var unfitForFile = regexp.MustCompile(`[^\pL\pN#_.-]+`)

func bufferHistoryURL(id int64) string { return fmt.Sprint(historyPath, "/", id) }

// namedBuffer returns the request's buffer, and its name behind that of its network.
func namedBuffer(r *Request) (*history.Buffer, string, error) {
	buffer, err := r.Caller.Buffer(r.ID("buffer"))
	if err != nil {
		return nil, "", err
	}
	network, err := r.Caller.Network(buffer.NetworkID)
	return buffer, network.Name + " " + bufferTitle(buffer.Name), err
}

// keep sets the form's age as a rule, or removes the rule if it is blank.
func keep(r *Request, network int64, target string) (string, error) {
	var days *int
	if age := r.Text("age"); age != "" {
		parsed, err := bouncer.ParseAge(age)
		if err != nil {
			return "", err
		}
		days = &parsed
	}
	count, err := r.Caller.SetRetention(context.WithoutCancel(r.Context()), network, target, days)
	return fmt.Sprintf("Saved. Lines deleted: %d.", count), err
}

// keptFor returns the age of the rule for a buffer, or for 0 the network, or "" if there is none.
func keptFor(rules []bouncer.Retention, network, buffer int64) string {
	if at := slices.IndexFunc(rules, func(r bouncer.Retention) bool { return r.NetworkID == network && r.BufferID == buffer }); at >= 0 {
		return bouncer.FormatAge(rules[at].Days)
	}
	return ""
}

// buffersByName returns a network's buffers: channels first, and then by name.
func buffersByName(buffers []*history.Buffer, network int64) []*history.Buffer {
	buffers = slices.DeleteFunc(slices.Clone(buffers), func(b *history.Buffer) bool { return b.NetworkID != network })
	slices.SortFunc(buffers, func(a, b *history.Buffer) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return buffers
}
