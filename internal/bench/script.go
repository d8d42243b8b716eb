package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	ownNick      = "benchowl"
	rareNick     = "seldomseen"
	busyChannel  = "#chat00"
	quietChannel = "#quiet"
	unspacedText = "東京タワーに行きました"
	busyChannels = 50
	rareNickSeat = 2 // the index of the one channel that the rare nick talks in
	plantedLines = 20
	maxMembers   = 200
	minLines     = 10_000
	chatSpan     = 180 * 24 * time.Hour
	timeLayout   = "2006-01-02T15:04:05.000Z"
)

// A line is a remark in a channel.
type line struct {
	remark
	channel string
}

// A script is all that the network will say. Each line has a time of its own,
// by which it is recognised in an answer.
type script struct {
	lines    []line
	channels []string
	members  []string
	terms    terms
	start    time.Time
	step     time.Duration
	msgids   bool
	seed     uint64
}

func newScript(source corpus, size int, now time.Time) (*script, error) {
	if size < minLines {
		return nil, fmt.Errorf("-lines must be at least %d", minLines)
	}
	if len(source.remarks) == 0 {
		return nil, errors.New("the corpus is empty")
	}
	s := &script{
		lines:   make([]line, size),
		members: []string{ownNick},
		start:   now.UTC().Add(-chatSpan - time.Hour).Truncate(time.Second),
		step:    (chatSpan / time.Duration(size)).Truncate(time.Millisecond),
	}
	for i := range busyChannels {
		s.channels = append(s.channels, fmt.Sprintf("#chat%02d", i))
	}
	s.channels = append(s.channels, quietChannel)
	for i := range s.lines {
		s.lines[i] = line{source.remarks[i%len(source.remarks)], s.channels[i%busyChannels]}
	}
	for _, l := range s.lines[:s.tenth()] {
		sameNick := func(member string) bool { return strings.EqualFold(member, l.nick) }
		if len(s.members) < maxMembers && !slices.ContainsFunc(s.members, sameNick) {
			s.members = append(s.members, l.nick)
		}
	}
	var err error
	if s.terms, err = pickTerms(s.lines[:s.tenth()]); err != nil {
		return nil, err
	}
	s.plant()
	return s, nil
}

// plant puts the needles in the first tenth only. So a search has the same answer
// at both sizes, and one that filters after matching must wade through all the rest.
// It adds to texts and replaces none, which keeps the terms' counts true.
func (s *script) plant() {
	rounds := s.tenth() / busyChannels
	for n := range plantedLines {
		round := s.lines[n*rounds/plantedLines*busyChannels:]
		round[1].channel = quietChannel
		round[1].text += " " + s.terms.common.text
		round[rareNickSeat].nick = rareNick
		round[rareNickSeat].text += " " + s.terms.common.text
		round[3].text += " C++"
		round[4].text += " " + unspacedText
	}
	for _, sent := range s.stages() {
		s.lines[sent-1].channel = quietChannel
		s.lines[sent-1].text += " " + endMark(sent)
	}
}

func (s *script) tenth() int { return len(s.lines) / 10 }

// stages are the numbers of lines after which reads are timed.
func (s *script) stages() []int { return []int{s.tenth(), len(s.lines)} }

// endMark is the word that only the last line of a stage holds.
func endMark(sent int) string { return fmt.Sprintf("endmark%dx", sent) }

// timeOf takes -1 for the moment before the first line.
func (s *script) timeOf(index int) time.Time {
	return s.start.Add(time.Duration(index) * s.step)
}

func (s *script) stamp(index int) string { return s.timeOf(index).Format(timeLayout) }

// find gives the index of the line that was said at this time by this nick.
func (s *script) find(at time.Time, nick string) (int, bool) {
	index := int(at.Sub(s.start) / s.step)
	return index, index >= 0 && index < len(s.lines) && s.timeOf(index).Equal(at) && s.lines[index].nick == nick
}

// newest gives the indexes of a channel's last lines before end, oldest first.
func (s *script) newest(channel string, end, limit int) []int {
	var indexes []int
	for i := end - 1; i >= 0 && len(indexes) < limit; i-- {
		if s.lines[i].channel == channel {
			indexes = append(indexes, i)
		}
	}
	slices.Reverse(indexes)
	return indexes
}

// A chunk is whole lines, ready for the socket. Replies can go out between chunks.
type chunk struct {
	wire []byte
	last int
}

// render prepares lines [from, to) ahead of time, so that sending them takes little CPU from the bouncer.
func (s *script) render(from, to int, caps []string) []chunk {
	const linesPerChunk = 500
	random := rand.New(rand.NewPCG(s.seed, uint64(from)))
	var chunks []chunk
	for ; from < to; from += linesPerChunk {
		c := chunk{last: min(from+linesPerChunk, to) - 1}
		for i := from; i <= c.last; i++ {
			c.wire = append(c.wire, s.tags(i, caps, random)+privmsg(s.lines[i])+"\r\n"...)
		}
		chunks = append(chunks, c)
	}
	return chunks
}

// tags gives a line the tags that the caps allow. Without a source of randomness it has no msgid.
func (s *script) tags(index int, caps []string, random *rand.Rand) string {
	var tags []string
	if slices.Contains(caps, "server-time") {
		tags = append(tags, "time="+s.stamp(index))
	}
	if s.msgids && random != nil && slices.Contains(caps, "message-tags") {
		tags = append(tags, fmt.Sprintf("msgid=%016x%08x", random.Uint64(), random.Uint32()))
	}
	if len(tags) == 0 {
		return ""
	}
	return "@" + strings.Join(tags, ";") + " "
}

func privmsg(l line) string { return mask(l.nick) + " PRIVMSG " + l.channel + " :" + l.text }

func mask(nick string) string { return ":" + nick + "!user@host.example" }
