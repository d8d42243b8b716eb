package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxNote is where lurker would cut a note, in characters.
const maxNote = 4096

type verdict string

const (
	undecided verdict = ""
	saved     verdict = "Saved"
	held      verdict = "Sent for your approval in lurker"
	rejected  verdict = "Rejected"
)

// proposal is a note up for review. Only Note and Reason are the model's words; the rest comes from lurker.
type proposal struct {
	Nick, Current string
	Note, Reason  string
	Lines         []line
	Warnings      []string
	Verdict       verdict
	Problem       string // why the last accept failed
}

// Basis identifies the current note, so that a form can say which one the user was looking at.
func (p proposal) Basis() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(p.Current))) }

// Clear reports whether the proposal may be accepted along with others.
func (p proposal) Clear() bool {
	return p.Verdict == undecided && len(p.Warnings) == 0 && p.Problem == ""
}

// checkNotes spares the user a scan whose every proposal would be dropped, as with a token limited to one channel.
func (r *reader) checkNotes(ctx context.Context) (err error) {
	for _, nick := range r.speakers {
		if _, err = r.lurker.note(ctx, r.Network.ID, nick); !errors.As(err, new(*refusal)) {
			return err
		}
	}
	return fmt.Errorf("the API token cannot reach your notes on these people; use one that covers all of %s (%w)", r.Network.Name, err)
}

// vet checks the model's drafts against what it was shown.
func (r *reader) vet(ctx context.Context, drafts []draft) (proposals []proposal, err error) {
	for _, d := range drafts {
		nick, spoke := r.speaker(d.Nick)
		if !spoke {
			r.report("Dropped a proposal for %.40s, who is not one of the others who spoke", d.Nick)
			continue
		}
		p := proposal{Nick: nick, Note: strings.TrimSpace(d.Note), Reason: d.Reason}
		p.Current, err = r.lurker.note(ctx, r.Network.ID, nick)
		switch {
		case errors.As(err, new(*refusal)):
			r.report("Dropped a proposal for %s, as %v", nick, err)
		case err != nil:
			return nil, err
		case p.Note == "" || p.Note == p.Current:
			r.report("Dropped a proposal for %s, which adds nothing", nick)
		case slices.ContainsFunc(proposals, func(other proposal) bool { return other.Nick == nick }):
			r.report("Dropped a second proposal for %s", nick)
		default:
			r.weigh(&p, d.Evidence)
			proposals = append(proposals, p)
		}
	}
	return proposals, nil
}

func (r *reader) weigh(p *proposal, evidence []int64) {
	invented := 0
	for _, id := range slices.Compact(slices.Sorted(slices.Values(evidence))) {
		if cited, shown := r.lines[id]; shown {
			p.Lines = append(p.Lines, cited)
		} else {
			invented++
		}
	}
	if invented > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The model cited %s that it never read, and may have made this up.", plural(invented, "line")))
	}
	if len(p.Lines) == 0 {
		p.Warnings = append(p.Warnings, "No line supports this note.")
	} else if !slices.ContainsFunc(p.Lines, func(l line) bool { return strings.EqualFold(l.Nick, p.Nick) }) {
		p.Warnings = append(p.Warnings, "All the cited lines are someone else's words.")
	}
	if p.Current != "" && !r.notesRead[p.Nick] {
		p.Warnings = append(p.Warnings, "The model did not read your current note, which this would replace.")
	}
}

// save writes the note, unless that would replace one that the user has not seen.
func (p *proposal) save(ctx context.Context, s settings, from scanState, basis string) (verdict, error) {
	if s.Endpoint != from.Endpoint {
		return undecided, fmt.Errorf("this scan was made at %s, and Settings now name another server", from.Endpoint)
	}
	if p.Note == "" {
		return undecided, errors.New("the note is empty; to leave things as they are, reject it")
	}
	if length := utf8.RuneCountInString(p.Note); length > maxNote {
		return undecided, fmt.Errorf("the note has %d characters, and lurker keeps %d", length, maxNote)
	}
	l, err := connect(ctx, s)
	if err != nil {
		return undecided, err
	}
	defer l.Close()
	if !l.canWrite() {
		return undecided, errors.New("the API token is read-only; enter a read-write one in Settings, then accept again")
	}
	current, err := l.note(ctx, from.Network.ID, p.Nick)
	if err != nil {
		return undecided, err
	}
	if current == p.Note {
		return saved, nil
	}
	if p.Current = current; p.Basis() != basis {
		return undecided, errors.New("your note has changed since the scan; look at it as it is now, then accept again")
	}
	err = l.setNote(ctx, from.Network.ID, p.Nick, p.Note)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Code == "pending" {
		return held, nil
	} else if err != nil {
		return undecided, err
	}
	return saved, nil
}
