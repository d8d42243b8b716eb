package api

import (
	"encoding/json"
	"time"

	"lurker/bouncer/link"
)

// Server is a community.
type Server struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Channel is a server's channel, or a DM.
type Channel struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Topic       string `json:"topic"`
	ServerID    string `json:"server_id"`
	IsDM        bool   `json:"is_dm"`
	IsGroup     bool   `json:"is_group"`
	IsAnonymous bool   `json:"is_anonymous"`
}

// User is a member, or the author of a message.
type User struct {
	UserID      string `json:"user_id"`
	Username    string `json:"username"`
	DisplayName string `json:"display_name"`
	Nickname    string `json:"nickname"`
	IsBot       bool   `json:"is_bot"`
}

// Message is what somebody has posted.
type Message struct {
	User
	ID        string `json:"id"`
	ChannelID string `json:"channel_id"`
	ServerID  string `json:"server_id"`
	Type      string `json:"type"` // set for what Uproar says itself
	Content   string `json:"content"`
	CreatedAt Time   `json:"created_at"`
	EditedAt  Time   `json:"edited_at"`
	ExpiresAt Time   `json:"expires_at"`
	ReplyTo   string `json:"reply_to"`

	Mentions         List[User]       `json:"mentions"`
	MentionsEveryone bool             `json:"mentions_everyone"`
	Attachments      List[Attachment] `json:"attachments"`
	Embeds           List[Embed]      `json:"embeds"`
}

// Attachment is an uploaded file.
type Attachment struct {
	URL      string `json:"url"`
	Filename string `json:"filename"`
}

// Embed is a card under a message.
type Embed struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Fields      []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"fields"`
	Image struct {
		URL string `json:"url"`
	} `json:"image"`
	Footer struct {
		Text string `json:"text"`
	} `json:"footer"`
}

// Time is zero where Uproar names none, or none that can be stored.
type Time struct{ time.Time }

// UnmarshalJSON never fails, which would cost the fields that follow.
func (t *Time) UnmarshalJSON(raw []byte) error {
	if t.Time.UnmarshalJSON(raw) != nil || !link.IsWritable(t.Time) {
		*t = Time{}
	}
	return nil
}

// List is an array that may also come as a string of JSON.
type List[T any] []T

// UnmarshalJSON takes what it can read: an odd extra must not cost the message that carries it.
func (l *List[T]) UnmarshalJSON(raw []byte) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	_ = json.Unmarshal(raw, (*[]T)(l))
	return nil
}

// Event is something that has happened, from the stream or from a pull.
type Event struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// Events is the answer to a pull.
type Events struct {
	Events []Event `json:"events"`
	Cursor string  `json:"cursor"`
}

// Subject names what an event is about. Each type of event fills its own few fields.
type Subject struct {
	User
	ID        string `json:"id"`
	MessageID string `json:"message_id"`
	ChannelID string `json:"channel_id"`
	Emoji     string `json:"emoji"`
}

// Action is a request to do something.
type Action struct {
	Action       string `json:"action"`
	ChannelID    string `json:"channel_id,omitempty"`
	Content      string `json:"content,omitempty"`
	ReplyTo      string `json:"reply_to,omitempty"`
	DisplayName  string `json:"display_name,omitempty"`
	MessageID    string `json:"message_id,omitempty"`
	Emoji        string `json:"emoji,omitempty"`
	TargetUserID string `json:"target_user_id,omitempty"`
}
