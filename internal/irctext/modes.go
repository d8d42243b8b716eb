package irctext

import "strings"

// ModeChange is one change of a channel's modes, such as "+o" with the parameter "otto".
type ModeChange struct {
	Mode  string `json:"mode"`
	Param string `json:"param,omitempty"`
}

// Adds reports whether the change sets its mode.
func (c ModeChange) Adds() bool { return c.Mode[0] == '+' }

// Letter returns the mode without its sign.
func (c ModeChange) Letter() string { return c.Mode[1:] }

// KnowsMode reports whether the server advertises a channel mode.
func (s *Support) KnowsMode(letter string) bool {
	return strings.Contains(s.RankModes+s.ListModes+s.ParamModes+s.SetParamModes+s.FlagModes, letter)
}

// TakesParam reports whether a change has a parameter on this server.
func (s *Support) TakesParam(c ModeChange) bool {
	return strings.Contains(s.RankModes+s.ListModes+s.ParamModes, c.Letter()) ||
		c.Adds() && strings.Contains(s.SetParamModes, c.Letter())
}

// ParseModes reads the parameters of a channel MODE line after the channel. A change that lacks its
// parameter is skipped, but for "-k", which some servers send bare.
func (s *Support) ParseModes(params []string) (changes []ModeChange) {
	if len(params) == 0 {
		return nil
	}
	sign, rest := "+", params[1:]
	for _, letter := range params[0] {
		if letter == '+' || letter == '-' {
			sign = string(letter)
			continue
		}
		change := ModeChange{Mode: sign + string(letter)}
		if s.TakesParam(change) && len(rest) > 0 {
			change.Param, rest = rest[0], rest[1:]
		} else if s.TakesParam(change) && change.Mode != "-k" {
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

// ModeLines packs changes, in order, into the fewest MODE lines that the server takes and can relay
// with a prefix of the given length.
func (s *Support) ModeLines(channel string, changes []ModeChange, prefixLength int) (lines []string) {
	head := "MODE " + channel + " "
	room := s.LineLength() - prefixLength - len(head)
	var letters, params, sign string
	count := 0
	for _, change := range changes {
		var param string
		if change.Param != "" {
			param = " " + change.Param
		}
		full := param != "" && count == s.Limit("MODES", 3)
		if letters != "" && (full || len(letters)+len(params)+len(change.Mode)+len(param) > room) {
			lines = append(lines, head+letters+params)
			letters, params, sign, count = "", "", "", 0
		}
		if change.Mode[:1] != sign {
			sign = change.Mode[:1]
			letters += sign
		}
		letters += change.Letter()
		if params += param; param != "" {
			count++
		}
	}
	if letters != "" {
		lines = append(lines, head+letters+params)
	}
	return lines
}
