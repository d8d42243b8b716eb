package bouncer

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

// ModeChange is a change that a user asks for, not yet checked.
type ModeChange struct {
	Sign, Letter, Param string
}

// ListEntry is an entry of a ban list or its like.
type ListEntry struct {
	Mask, SetBy string
	SetAt       time.Time
}

var (
	modeLetter = regexp.MustCompile(`^[A-Za-z]$`)
	// listNumerics are the replies that carry the entries of each list.
	listNumerics = map[string]string{"b": "367", "e": "348", "I": "346", "q": "728"}
)

func checkLetter(letter string) error {
	if !modeLetter.MatchString(letter) {
		return fault.Decline("letter-must-be-one-mode-letter", "%q is not a single mode letter", letter)
	}
	return nil
}

func errNoReply() error { return fault.Decline("no-reply", "the server did not answer in time") }

// ModeList fetches one of a channel's lists from the server.
func (c *Caller) ModeList(ctx context.Context, network int64, channel, letter string) ([]ListEntry, error) {
	n, status, err := c.onChannel(network, &channel, checkLetter(letter))
	switch {
	case err != nil:
		return nil, err
	case !c.reaches(n, channel):
		return nil, errOutOfReach(channel)
	case !strings.Contains(status.Support.ListModes, letter) || strings.Contains(status.Support.RankModes, letter):
		return nil, fault.Decline("not-a-list-mode", "%s is not a list on this network, whose lists are %s", letter, status.Support.ListModes)
	case listNumerics[letter] == "":
		return nil, fault.Decline("unsupported-list-mode", "only the lists b, e, I and q can be read")
	}
	outcome, err := c.send(ctx, n, link.Request{Lines: []string{"MODE " + channel + " +" + letter}, Quiet: true})
	if err != nil {
		return nil, err
	} else if !outcome.Confirmed {
		return nil, errNoReply()
	}
	var entries []ListEntry
	seen := map[string]bool{}
	for _, reply := range outcome.Replies {
		at := 2
		if reply.Command == "728" {
			at++ // It repeats the letter.
		}
		if mask := status.Support.Casemap.Fold(reply.Param(at)); reply.Command == listNumerics[letter] && mask != "" && !seen[mask] {
			seen[mask] = true
			entries = append(entries, ListEntry{reply.Param(at), reply.Param(at + 1), unixTime(reply.Param(at + 2))})
		}
	}
	return entries, nil
}

// unixTime returns the zero time for anything but a number of seconds.
func unixTime(seconds string) time.Time {
	if value, err := strconv.ParseUint(seconds, 10, 36); err == nil && value > 0 {
		return time.Unix(int64(value), 0).UTC()
	}
	return time.Time{}
}

// SetModes checks every change, and then sends them in the fewest lines.
func (c *Caller) SetModes(ctx context.Context, network int64, channel string, wanted []ModeChange) (link.Outcome, error) {
	n, status, err := c.onChannel(network, &channel, checkModeForms(wanted))
	if err != nil {
		return link.Outcome{}, err
	}
	support := status.Support
	changes := make([]irctext.ModeChange, len(wanted))
	for i, w := range wanted {
		change := irctext.ModeChange{Mode: w.Sign + w.Letter, Param: w.Param}
		if change.Mode == "-k" && support.TakesParam(change) {
			change.Param = cmp.Or(w.Param, n.stored.Load().Memory.Channel(support.Casemap, channel).Key, "*")
		}
		switch takes := support.TakesParam(change); {
		case !support.KnowsMode(w.Letter):
			err = fault.Decline("unknown-mode:"+w.Letter, "this network has no channel mode %s", w.Letter)
		case takes && change.Param == "":
			err = fault.Decline("param-required:"+w.Letter, "%s needs a param", change.Mode)
		case !takes && change.Param != "":
			err = fault.Decline("param-not-taken:"+change.Mode, "%s takes no param", change.Mode)
		case takes && !irctext.IsToken(change.Param):
			err = fault.Decline("param-malformed:"+w.Letter, "the param of %s must be one word, without a leading colon", change.Mode)
		}
		if changes[i] = change; err != nil {
			return link.Outcome{}, err
		}
	}
	return c.writeLines(ctx, modesDeed(n, channel, changes), support.ModeLines(channel, changes, status.PrefixLength())...)
}

func checkModeForms(changes []ModeChange) error {
	if len(changes) == 0 {
		return fault.Decline("no-changes", "there is no change to make")
	}
	for _, change := range changes {
		if change.Sign != "+" && change.Sign != "-" {
			return fault.Decline("sign-must-be-plus-or-minus", "a sign is + or -, not %q", change.Sign)
		} else if err := checkLetter(change.Letter); err != nil {
			return err
		}
	}
	return nil
}
