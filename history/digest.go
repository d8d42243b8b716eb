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

// Stretch is a run of ids, above After and up to Last, of the rows from the time Since on.
type Stretch struct {
	After, Last int64
	Since       time.Time
}

func (s *Store) spanIn(stretch Stretch) (span, error) {
	within, err := spanOf(s.db.Reader, stretch.Since, time.Time{})
	return within.after(stretch.After).before(stretch.Last + 1), err
}

// CountNews returns how many lines of a stretch of a buffer others have said, and how many of those alert.
func (s *Store) CountNews(buffer int64, stretch Stretch) (lines, alerts int, err error) {
	within, err := s.spanIn(stretch)
	if err != nil {
		return 0, 0, err
	}
	_, err = sqlite.First(s.db.Reader, func(rows *sql.Rows) (struct{}, error) { return struct{}{}, rows.Scan(&lines, &alerts) },
		fmt.Sprintf(`SELECT count(*), count(*) FILTER (WHERE m.flags & %d OR m.flags & %d AND m.type != %d)`, Mention, Direct, Notice)+
			` FROM messages m WHERE m.buffer = ? AND `+isNews+`AND `+inSpan, append([]any{buffer}, within.args()...)...)
	return lines, alerts, err
}

// EachNews visits what others have said in a stretch of some buffers, oldest first, until visit returns false.
func (s *Store) EachNews(buffers []int64, stretch Stretch, visit func(*Message) bool) error {
	within, err := s.spanIn(stretch)
	if err != nil || len(buffers) == 0 {
		return err
	}
	list, _ := json.Marshal(buffers)
	// The plus keeps SQLite from gathering all rows through the buffers' index, only to sort them.
	where, value := `+m.buffer IN (SELECT value FROM json_each(?))`, any(string(list))
	if len(buffers) == 1 {
		where, value = `m.buffer = ?`, buffers[0]
	}
	return sqlite.Each(s.db.Reader, s.scanShown, visit, selectMessages+`WHERE `+where+` AND `+isNews+`AND `+inSpan+`ORDER BY m.id`,
		append([]any{value}, within.args()...)...)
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
