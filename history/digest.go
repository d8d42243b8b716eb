package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"lurker/internal/sqlite"
)

// isNews is [Message.IsUnread] in SQL.
var isNews = fmt.Sprintf(`(1 << m.type) & %d AND NOT m.flags & %d `, Chat, Self|Ignored|Imported)

// countNews selects the [Counts] of rows that are news, by the rule of [Message.Alerts].
var countNews = fmt.Sprintf(`count(*), count(*) FILTER (WHERE m.flags & %d OR m.flags & %d AND m.type != %d) FROM messages m `, Mention, Direct, Notice)

// Stretch is a run of ids, above After and up to Last, of the rows from the time Since on.
type Stretch struct {
	After, Last int64
	Since       time.Time
}

func (s *Store) spanIn(stretch Stretch) (span, error) {
	within, err := spanOf(s.db.Reader, stretch.Since, time.Time{})
	return within.after(stretch.After).before(stretch.Last + 1), err
}

// Counts are how many lines others have said, and how many of those alert.
type Counts struct{ Lines, Alerts int }

// CountNews counts a stretch by buffer. It makes one pass, since the buffers' rows share the same pages.
func (s *Store) CountNews(stretch Stretch) (map[int64]Counts, error) {
	within, err := s.spanIn(stretch)
	if err != nil {
		return nil, err
	}
	byBuffer := map[int64]Counts{}
	var buffer int64
	return byBuffer, sqlite.Each(s.db.Reader, func(rows *sql.Rows) (counts Counts, err error) {
		err = rows.Scan(&buffer, &counts.Lines, &counts.Alerts)
		return counts, err
	}, func(counts Counts) bool {
		byBuffer[buffer] = counts
		return true
	}, `SELECT m.buffer, `+countNews+`WHERE `+isNews+`AND `+inSpan+`GROUP BY +m.buffer`, within.args()...)
}

// News selects what others have said in some buffers, above the id After and up to Last.
type News struct {
	Buffers     []int64
	After, Last int64
	Flags       Flags  // if there are any, a line must have one of them
	Nick        string // narrows the lines down to the nick's, and a few more: check each
}

// EachNews visits the lines, oldest first, until visit returns false.
func (s *Store) EachNews(news News, visit func(*Message) bool) error {
	if len(news.Buffers) == 0 {
		return nil
	}
	condition, args := isNews+`AND `, []any{news.Buffers[0]}
	if news.Flags != 0 { // Spelled out, since SQLite picks a partial index only by the query's text.
		condition += fmt.Sprintf(`m.flags & %d AND `, news.Flags)
	}
	if len(news.Buffers) == 1 {
		condition += `m.buffer = ? AND `
	} else { // The plus keeps SQLite from gathering all rows through the buffers' index, only to sort them.
		list, _ := json.Marshal(news.Buffers)
		condition, args[0] = condition+`+m.buffer IN (SELECT value FROM json_each(?)) AND `, string(list)
	}
	within := everything.after(news.After)
	within.lastID = news.Last
	if news.Nick == "" {
		return sqlite.Each(s.db.Reader, s.scanShown, visit, selectMessages+`WHERE `+condition+inSpan+`ORDER BY m.id`, append(args, within.args()...)...)
	}
	return candidates{expression: s.expression(&Search{Nicks: []string{news.Nick}}, 0), within: within, oldest: true,
		condition: condition, args: args}.each(s.db.Reader, s.shownTo(visit))
}

// EachMention visits the mentions in a stretch of all buffers, newest first, until visit returns false.
func (s *Store) EachMention(stretch Stretch, visit func(*Message) bool) error {
	within, err := s.spanIn(stretch)
	if err != nil {
		return err
	}
	return sqlite.Each(s.db.Reader, s.scanShown, visit,
		selectMessages+fmt.Sprintf(`WHERE m.flags & %d AND `, Mention)+isNews+`AND `+inSpan+`ORDER BY m.id DESC`, within.args()...)
}

// EachSpeaker tells who said each chat line of a buffer between two times, and when.
func (s *Store) EachSpeaker(ctx context.Context, buffer *Buffer, since, until time.Time, visit func(nick string, at time.Time)) error {
	within, err := spanOf(s.db.Reader, since, until)
	if err != nil {
		return err
	}
	hasRelays := len(s.naming.Load().relays[buffer.NetworkID]) > 0 // Only then is the text needed.
	m := &Message{NetworkID: buffer.NetworkID}
	return sqlite.Each(s.db.Reader, func(rows *sql.Rows) (*Message, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return m, rows.Scan(sqlite.Time(&m.Time), &m.Nick, &m.Text)
	}, func(m *Message) bool {
		visit(s.Unwrap(m).Nick, m.Time)
		return true
	}, `SELECT m.time, m.nick, iif(?, m.text, '') FROM messages m WHERE m.buffer = ? AND (1 << m.type) & ? AND `+inSpan,
		append([]any{hasRelays, buffer.ID, int64(Chat)}, within.args()...)...)
}
