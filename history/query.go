package history

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Query is a parsed search. No text fails to parse: what is not syntax is looked for as it stands.
type Query struct {
	// The values of from:, in:, on:, before: and after:, for the caller to resolve.
	From, In, On          []string
	NotFrom, NotIn, NotOn []string // the same with a minus
	Before, After         string
	HasLink, HasNoLink    bool

	groups   [][]pattern // a line must match one pattern of each
	excluded []pattern
}

// pattern is a word, a run of words and punctuation such as "c++", or a phrase of those.
type pattern struct {
	parts  []string // normalized
	prefix bool
}

// ParseQuery reads words, "phrases", prefix*, -excluded, OR, AND, and the filters of [Query].
func ParseQuery(text string) (q Query) {
	text = strings.NewReplacer("“", `"`, "”", `"`).Replace(text)
	var afterOperand, afterPattern, joins bool
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var field string
		field, text = nextField(text)
		// Only OR between patterns changes anything: filters of one kind are alternatives as it is.
		if (field == "OR" || field == "AND") && afterOperand && text != "" {
			afterOperand, joins = false, field == "OR" && afterPattern
			continue
		}
		if afterOperand, afterPattern = true, false; q.takeFilter(field) {
			joins = false
			continue
		}
		rest, excluded := strings.CutPrefix(field, "-")
		// "--force" and "->" are things that people look for.
		if first, _ := utf8.DecodeRuneInString(normalize(rest)); !inWord(first) && !standsAlone(first) && first != '"' || rest == "" {
			rest, excluded = field, false
		}
		switch p := newPattern(rest); {
		case len(p.parts) == 0:
		case excluded:
			q.excluded = append(q.excluded, p)
		case joins:
			q.groups[len(q.groups)-1], afterPattern = append(q.groups[len(q.groups)-1], p), true
		default:
			q.groups, afterPattern = append(q.groups, []pattern{p}), true
		}
		joins = false
	}
	return q
}

// nextField cuts text at its first space outside quotes. A quote without its partner is ignored.
func nextField(text string) (field, rest string) {
	quoted := false
	for at, r := range text {
		if r == '"' {
			quoted = !quoted && strings.Contains(text[at+1:], `"`)
		} else if unicode.IsSpace(r) && !quoted {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

func (q *Query) takeFilter(field string) bool {
	key, value, _ := strings.Cut(strings.Trim(field, "()"), ":")
	key, value = strings.ToLower(key), strings.Trim(value, `"`)
	names := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	lists := map[string]*[]string{"from": &q.From, "-from": &q.NotFrom, "in": &q.In, "-in": &q.NotIn, "on": &q.On, "-on": &q.NotOn}
	switch isLink := strings.EqualFold(value, "link"); {
	case len(names) == 0:
		return false
	case lists[key] != nil:
		for _, name := range names { // Other chat programs teach from:@nick.
			*lists[key] = append(*lists[key], strings.TrimPrefix(name, "@"))
		}
	case key == "before":
		q.Before = value
	case key == "after":
		q.After = value
	case key == "has" && isLink:
		q.HasLink = true
	case key == "-has" && isLink:
		q.HasNoLink = true
	default:
		return false
	}
	return true
}

func newPattern(field string) (p pattern) {
	text := strings.TrimSpace(strings.ReplaceAll(normalize(field), `"`, " "))
	hasWords := strings.ContainsFunc(text, func(r rune) bool { return inWord(r) || standsAlone(r) })
	if hasWords {
		text, p.prefix = strings.CutSuffix(text, "*")
	}
	if hasWords && !strings.HasPrefix(field, `"`) {
		// A question pasted whole should find its answer, whatever the punctuation round the words.
		text = strings.TrimRight(strings.TrimLeft(text, "('¿¡"), ".,;:!?)'。、")
	}
	p.parts = strings.Fields(text)
	return p
}

// IsEmpty reports whether the query says nothing about a line's text.
func (q *Query) IsEmpty() bool {
	return len(q.groups) == 0 && len(q.excluded) == 0 && !q.HasLink && !q.HasNoLink
}

// Matches reports whether text satisfies the query.
func (q *Query) Matches(text string) bool {
	text = normalize(text)
	occurs := func(p pattern) bool { return p.find(text, 0) != nil }
	for _, group := range q.groups {
		if !slices.ContainsFunc(group, occurs) {
			return false
		}
	}
	return !slices.ContainsFunc(q.excluded, occurs) && (!q.HasLink || hasLink(text)) && (!q.HasNoLink || !hasLink(text))
}

// Marks reports, for each byte of plain text, whether it is part of what the query looks for.
func (q *Query) Marks(plain string) []bool {
	var text []byte
	var origins []int // for each byte of text, where its character starts in plain
	for at, r := range plain {
		text = append(text, normalize(string(r))...)
		for len(origins) < len(text) {
			origins = append(origins, at)
		}
	}
	origins = append(origins, len(plain))
	marks, normalized := make([]bool, len(plain)), string(text)
	for _, p := range slices.Concat(q.groups...) {
		for hit := p.find(normalized, 0); hit != nil; hit = p.find(normalized, hit[1]) {
			for at := origins[hit[0]]; at < origins[hit[1]]; at++ {
				marks[at] = true
			}
		}
	}
	return marks
}

// find returns the start and end of the first match in normalized text at or after from, or nil.
func (p pattern) find(text string, from int) []int {
	for {
		at := strings.Index(text[from:], p.parts[0])
		if at < 0 {
			return nil
		}
		start := from + at
		if end := p.matchRest(text, start+len(p.parts[0])); end >= 0 && isBoundary(text, start) {
			return []int{start, end}
		}
		from = start + 1
	}
}

// matchRest matches the later parts of a phrase, which only spaces and punctuation may keep apart.
func (p pattern) matchRest(text string, at int) int {
	for _, part := range p.parts[1:] {
		for !isBoundary(text, at) || !strings.HasPrefix(text[at:], part) {
			r, size := utf8.DecodeRuneInString(text[at:])
			if size == 0 || inWord(r) || standsAlone(r) {
				return -1
			}
			at += size
		}
		at += len(part)
	}
	if !p.prefix && !isBoundary(text, at) {
		return -1
	}
	return at
}

func isBoundary(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return !inWord(before) || !inWord(after)
}

// expression returns an FTS5 query for a superset of the lines that match, or "" for all lines. It has at most so
// many prefixes.
func (q *Query) expression(prefixes int) string {
	var all []string
	for _, group := range q.groups {
		choices := make([]string, len(group))
		for i, p := range group {
			if choices[i] = p.expression(prefixes > 0); p.prefix {
				prefixes--
			}
		}
		all = append(all, anyOf(choices))
	}
	if q.HasLink {
		all = append(all, quote(linkTerm))
	}
	return allOf(all...)
}

func (p pattern) expression(withPrefix bool) string {
	var terms []string
	text := strings.Join(p.parts, " ")
	whole := slices.Collect(words(text))
	if last, _ := utf8.DecodeLastRuneInString(text); p.prefix && inWord(last) {
		stem := whole[len(whole)-1]
		// So many words start with any one of a to z that merging their lists takes longer than reading lines.
		if whole = whole[:len(whole)-1]; withPrefix && (len(stem) > 1 || !unicode.IsLetter(last)) {
			terms = append(terms, quote(stem)+"*")
		}
	}
	for i, word := range whole {
		if i > 0 && isPair(whole[i-1], word) {
			terms = append(terms, quote(string(appendPairTerm(nil, whole[i-1], word))))
		} else if i == len(whole)-1 || !isPair(word, whole[i+1]) {
			terms = append(terms, quote(word))
		}
	}
	for symbol := range symbols(text) {
		terms = append(terms, quote(string(appendTerm(nil, symbolMark, int64(symbol)))))
	}
	slices.Sort(terms)
	return allOf(slices.Compact(terms)...)
}

// allOf and anyOf combine FTS5 queries, among which "" stands for all lines.
func allOf(expressions ...string) string {
	return group(slices.DeleteFunc(expressions, func(e string) bool { return e == "" }), " AND ")
}

func anyOf(expressions []string) string {
	if slices.Contains(expressions, "") {
		return ""
	}
	return group(expressions, " OR ")
}

func group(expressions []string, operator string) string {
	if len(expressions) == 0 {
		return ""
	}
	return "(" + strings.Join(expressions, operator) + ")"
}
