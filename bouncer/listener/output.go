package listener

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/irc.v4"

	"lurker/internal/irctext"
)

const (
	flushSize = 32 << 10
	// A client that takes no flushSize bytes in this time has stopped reading.
	writeTimeout = 20 * time.Second
)

// line is a line for a client, with all its tags. Writing leaves out those that the client has not asked for.
type line struct {
	time           time.Time // zero for now
	msgid, account string
	tags           irc.Tags // the others
	source         string
	command        string
	params         []string
}

func lineFrom(message *irc.Message) line {
	l := line{tags: message.Tags, msgid: message.Tags["msgid"], account: message.Tags["account"],
		command: message.Command, params: message.Params}
	if message.Prefix != nil {
		l.source = message.Prefix.String()
	}
	l.time, _ = time.Parse(time.RFC3339, message.Tags["time"])
	return l
}

func (l *line) nick() string {
	nick, _, _ := strings.Cut(l.source, "!")
	return nick
}

func (l *line) param(i int) string {
	if i < len(l.params) {
		return l.params[i]
	}
	return ""
}

// setParam leaves the old parameters alone, since all of a user's clients share them.
func (l *line) setParam(i int, value string) {
	l.params = slices.Clone(l.params)
	l.params[i] = value
}

// output writes lines, and groups them into batches and labeled responses.
type output struct {
	conn   net.Conn
	caps   capSet
	buffer []byte
	err    error // ends the connection

	response *response // to which the lines sent now belong, if any
	holding  *response // whose first line is held back
	held     line
	batch    string // the innermost that is open
	serial   int
}

// response is the answer to one command. If that had a label, its first line is held back until it is
// known whether a batch is needed.
type response struct {
	label string // until it has been sent
	batch string
}

func (o *output) send(l line) {
	o.release()
	switch r := o.response; {
	case o.batch != "" || r == nil:
		o.write(&l, "batch", o.batch)
	case r.label != "":
		o.holding, o.held = r, l
	default:
		o.write(&l, "batch", r.batch)
	}
}

// release opens the batch of a response whose first line is held, since another line is about to follow.
func (o *output) release() {
	if r := o.holding; r != nil {
		r.batch = o.newBatch()
		o.write(new(batchLine("+"+r.batch, "labeled-response")), "label", r.label)
		o.write(&o.held, "batch", r.batch)
		o.holding, r.label = nil, ""
	}
}

// finish ends a response.
func (o *output) finish(r *response) {
	switch {
	case o.holding == r:
		o.write(&o.held, "label", r.label)
		o.holding = nil
	case r.label != "":
		o.write(&line{source: serverName, command: "ACK"}, "label", r.label)
	case r.batch != "":
		o.write(new(batchLine("-"+r.batch)), "", "")
	}
	*r = response{}
}

// within sends lines as part of a response, or with nil as part of none.
func (o *output) within(r *response, send func()) {
	outer := o.response
	o.response = r
	send()
	o.response = outer
}

// inBatch sends lines in a batch, if the client takes those. As the start of a response it is all of it.
func (o *output) inBatch(send func(), kind ...string) {
	if !o.caps.has(capBatch) {
		send()
		return
	}
	o.release()
	id, outer := o.newBatch(), o.batch
	start := batchLine(append([]string{"+" + id}, kind...)...)
	if r := o.response; r != nil && r.label != "" {
		o.write(&start, "label", r.label)
		r.label = ""
	} else {
		o.send(start)
	}
	o.batch = id
	send()
	o.batch = outer
	o.send(batchLine("-" + id))
}

func (o *output) newBatch() string {
	o.serial++
	return strconv.Itoa(o.serial)
}

func batchLine(params ...string) line {
	return line{source: serverName, command: "BATCH", params: params}
}

// write encodes a line, with one more tag unless its value is empty. It is the only way out, so no text can
// start a second line or shift a parameter.
func (o *output) write(l *line, key, value string) {
	b, start := o.buffer, len(o.buffer)
	b = appendTag(b, key, value)
	if o.caps.has(capServerTime) && (!l.time.IsZero() || l.source != serverName && l.source != "") {
		if l.time.IsZero() {
			l.time = time.Now()
		}
		b = irctext.AppendTime(append(b, ";time="...), l.time)
	}
	if o.caps.has(capAccountTag) {
		b = appendTag(b, "account", l.account)
	}
	if o.caps.has(capMessageTags) {
		b = appendTag(b, "msgid", l.msgid)
		for key, value := range l.tags {
			if !ownTags[key] && irctext.IsToken(key) {
				b = appendTagValue(append(append(b, ';'), key...), value)
			}
		}
	}
	if len(b) > start {
		b[start] = '@'
		b = append(b, ' ')
	}
	if l.source != "" {
		b = append(appendWord(append(b, ':'), l.source), ' ')
	}
	b = append(b, l.command...)
	for i, param := range l.params {
		// Simple clients look for the colon before text, even if it is one word.
		if b = append(b, ' '); i < len(l.params)-1 || irctext.IsToken(param) && !endsInText(l.command) {
			b = appendWord(b, param)
		} else if b = append(b, ':'); irctext.IsOneLine(param) {
			b = append(b, param...)
		} else {
			b = append(b, irctext.OneLine(param)...)
		}
	}
	if o.buffer = append(b, "\r\n"...); len(o.buffer) >= flushSize {
		o.flush()
	}
}

// ownTags are never passed on as they came.
var ownTags = map[string]bool{"time": true, "msgid": true, "account": true, "batch": true, "label": true}

func endsInText(command string) bool {
	switch command {
	case "BATCH", "JOIN", "MODE", "TAGMSG", "AUTHENTICATE", "MARKREAD", "CHATHISTORY", "BOUNCER", "324", "329", "333":
		return false
	}
	return true
}

func appendWord(b []byte, word string) []byte {
	if word == "" {
		return append(b, '*')
	}
	start := len(b)
	b = append(b, word...)
	for i := start; i < len(b); i++ {
		if b[i] == ' ' || b[i] == '\r' || b[i] == '\n' || b[i] == 0 || b[i] == ':' && i == start {
			b[i] = '_'
		}
	}
	return b
}

var escapeTag = strings.NewReplacer(`\`, `\\`, ";", `\:`, " ", `\s`, "\r", `\r`, "\n", `\n`, "\x00", "").Replace

func appendTag(b []byte, key, value string) []byte {
	if value == "" {
		return b
	}
	return appendTagValue(append(append(b, ';'), key...), value)
}

func appendTagValue(b []byte, value string) []byte {
	if value == "" {
		return b
	}
	return append(append(b, '='), escapeTag(value)...)
}

func (o *output) flush() {
	if len(o.buffer) > 0 && o.err == nil {
		_ = o.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // If this fails, so does the write.
		_, o.err = o.conn.Write(o.buffer)
	}
	o.buffer = o.buffer[:0]
}

// wrap packs words into as few texts as it can of at most room bytes and most words. It returns at least one.
func wrap(words []string, room, most int) (texts []string) {
	start, size := 0, 0
	for i, word := range words {
		if i > start && (size+len(word) > room || i-start == most) {
			texts, start, size = append(texts, strings.Join(words[start:i], " ")), i, 0
		}
		size += len(word) + 1
	}
	return append(texts, strings.Join(words[start:], " "))
}
