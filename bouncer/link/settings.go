package link

import (
	"net/url"
	"slices"
	"time"

	"lurker/internal/irctext"
)

// Settings are what the user says about a network. They are stored encrypted.
type Settings struct {
	URL      string `json:"url"` // its scheme picks the driver
	Nick     string `json:"nick"`
	Username string `json:"username,omitempty"`
	Realname string `json:"realname,omitempty"`
	Password string `json:"password,omitempty"`

	SASLMechanism string `json:"saslMechanism,omitempty"`
	SASLUser      string `json:"saslUser,omitempty"`
	SASLPassword  string `json:"saslPassword,omitempty"`
	ClientCert    string `json:"clientCert,omitempty"` // PEM, with its key

	Fingerprint string   `json:"fingerprint,omitempty"` // SHA-256 of the server's certificate
	Proxy       string   `json:"proxy,omitempty"`
	OnConnect   []string `json:"onConnect,omitempty"`
	Charset     string   `json:"charset,omitempty"`
	SendBurst   int      `json:"sendBurst,omitempty"`
	SendRate    float64  `json:"sendRate,omitempty"` // lines a second

	// For a network with tools of its own.
	ReadToken string `json:"readToken,omitempty"` // a credential that cannot write
	AllWrites bool   `json:"allWrites,omitempty"` // agents may write with more than the core tools
}

// Address returns the URL, parsed. A bad one gives an empty URL.
func (s *Settings) Address() *url.URL {
	if address, err := url.Parse(s.URL); err == nil {
		return address
	}
	return new(url.URL)
}

// Memory is what the bouncer has learnt about a network, and keeps across restarts. It is stored encrypted.
type Memory struct {
	Channels []SavedChannel `json:"channels,omitempty"`
	Nick     string         `json:"nick,omitempty"` // chosen since the settings were made
	Away     string         `json:"away,omitempty"`
	Offline  bool           `json:"offline,omitempty"` // the user disconnected
	STS      STSPolicy      `json:"sts,omitzero"`
	Expiring bool           `json:"expiring,omitempty"` // the network has had messages that disappear
}

// SavedChannel is a channel to join on connecting, or one that is left but whose key is known.
type SavedChannel struct {
	Name string `json:"name"`
	Key  string `json:"key,omitempty"`
	Join bool   `json:"join,omitempty"`
}

// STSPolicy is a server's demand to be reached by TLS only.
type STSPolicy struct {
	Host  string    `json:"host"`
	Port  string    `json:"port"`
	Until time.Time `json:"until"`
}

// Clone returns a copy that shares nothing.
func (m Memory) Clone() Memory {
	m.Channels = slices.Clone(m.Channels)
	return m
}

// Channel returns what is saved about a channel, which may be nothing.
func (m Memory) Channel(casemap irctext.Casemap, name string) SavedChannel {
	for _, saved := range m.Channels {
		if casemap.Equal(saved.Name, name) {
			return saved
		}
	}
	return SavedChannel{Name: name}
}

// MaxChannels bounds the channels of one network, which a server can otherwise make us join without end.
const MaxChannels = 5000

// ChangeChannel edits what is saved about a channel, if there is room.
func (m *Memory) ChangeChannel(casemap irctext.Casemap, name string, change func(*SavedChannel)) {
	at := slices.IndexFunc(m.Channels, func(saved SavedChannel) bool { return casemap.Equal(saved.Name, name) })
	if at < 0 && len(m.Channels) >= MaxChannels {
		return
	} else if at < 0 {
		at, m.Channels = len(m.Channels), append(m.Channels, SavedChannel{Name: name})
	}
	if change(&m.Channels[at]); !m.Channels[at].Join && m.Channels[at].Key == "" {
		m.Channels = slices.Delete(m.Channels, at, at+1)
	}
}

// KeysFirst sorts channels for a JOIN, in which keys go by position.
func KeysFirst(channels []SavedChannel) {
	slices.SortStableFunc(channels, func(a, b SavedChannel) int { return min(len(b.Key), 1) - min(len(a.Key), 1) })
}
