package irctext

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
)

// Support is what a server said of itself in ISUPPORT, over the protocol's defaults. A value never
// changes, so it can be shared.
type Support struct {
	Tokens map[string]string // as advertised, still escaped

	Casemap      Casemap
	ChannelTypes string
	StatusMsg    string
	// RankModes and RankSymbols match letter for letter, highest rank first: "ov" and "@+".
	RankModes, RankSymbols string
	// The four kinds of channel modes: lists, and those with a parameter always, when set, or never.
	ListModes, ParamModes, SetParamModes, FlagModes string
}

// DefaultSupport describes a server that has said nothing.
var DefaultSupport = new(Support).With()

// With returns s after the tokens of an ISUPPORT line.
func (s *Support) With(tokens ...string) *Support {
	next := &Support{Tokens: map[string]string{}}
	maps.Copy(next.Tokens, s.Tokens)
	for _, token := range tokens {
		key, value, _ := strings.Cut(token, "=")
		if key, removed := strings.CutPrefix(strings.ToUpper(key), "-"); removed {
			delete(next.Tokens, key)
		} else {
			next.Tokens[key] = value
		}
	}
	next.Casemap = Casemap(strings.ToLower(next.Value("CASEMAPPING", "rfc1459")))
	next.ChannelTypes = next.Value("CHANTYPES", "#&")
	next.StatusMsg = next.Value("STATUSMSG", "")
	modes, symbols, _ := strings.Cut(strings.TrimPrefix(next.Value("PREFIX", "(ov)@+"), "("), ")")
	ranks := min(len(modes), len(symbols))
	next.RankModes, next.RankSymbols = modes[:ranks], symbols[:ranks]
	kinds := strings.Split(next.Value("CHANMODES", "b,k,l,imnpst")+",,,", ",")
	next.ListModes, next.ParamModes, next.SetParamModes, next.FlagModes = kinds[0], kinds[1], kinds[2], kinds[3]
	return next
}

var escapedByte = regexp.MustCompile(`\\x[0-9A-Fa-f]{2}`)

// Value returns a token's unescaped value, or the fallback if the server has no such token.
func (s *Support) Value(key, fallback string) string {
	value, ok := s.Tokens[key]
	if !ok {
		return fallback
	}
	return escapedByte.ReplaceAllStringFunc(value, func(escape string) string {
		b, _ := strconv.ParseUint(escape[2:], 16, 8)
		return string([]byte{byte(b)})
	})
}

// Unlimited is the [Support.Limit] of a token that names no number.
const Unlimited = 1 << 30

// Limit returns the number in a token such as NICKLEN, or the fallback if there is no such token.
func (s *Support) Limit(key string, fallback int) int {
	value, ok := s.Tokens[key]
	if !ok {
		return fallback
	}
	if limit, err := strconv.Atoi(value); err == nil && limit > 0 {
		return limit
	}
	return Unlimited
}

// LineLength returns how many bytes a line may have, without its tags and line ending.
func (s *Support) LineLength() int {
	return min(max(s.Limit("LINELEN", 0), 512), MaxLine/2) - len("\r\n")
}

// IsChannel reports whether name is a channel's.
func (s *Support) IsChannel(name string) bool {
	return name != "" && strings.IndexByte(s.ChannelTypes, name[0]) >= 0
}

// SplitStatus splits a target such as "@#tea" into the rank that it is limited to and the channel.
func (s *Support) SplitStatus(target string) (prefix, name string) {
	at := 0
	// "+" and "&" can be both ranks and channel types, so the longest prefix that leaves a channel wins.
	for i := 0; i < len(target) && strings.IndexByte(s.StatusMsg, target[i]) >= 0; i++ {
		if s.IsChannel(target[i+1:]) {
			at = i + 1
		}
	}
	return target[:at], target[at:]
}

// SplitRanks splits an entry of a NAMES reply into its rank modes and the rest.
func (s *Support) SplitRanks(entry string) (modes, rest string) {
	rest = strings.TrimLeft(entry, s.RankSymbols)
	return translate(entry[:len(entry)-len(rest)], s.RankSymbols, s.RankModes), rest
}

// Symbols returns the symbols of rank modes, highest first.
func (s *Support) Symbols(modes string) string { return translate(modes, s.RankModes, s.RankSymbols) }

// SortRanks returns the rank modes among modes, once each and highest first.
func (s *Support) SortRanks(modes string) string { return translate(modes, s.RankModes, s.RankModes) }

func translate(letters, from, to string) string {
	var out []byte
	for i := range len(from) {
		if strings.IndexByte(letters, from[i]) >= 0 {
			out = append(out, to[i])
		}
	}
	return string(out)
}
