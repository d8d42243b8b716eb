package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var errToken = errors.New("lurker refused the API token: it is mistyped, revoked or expired")

// lurker is an MCP session. The server keeps no state for one, so each job opens its own.
type lurker struct {
	*mcp.ClientSession
	tools map[string]*mcp.Tool // those that the token's scope allows
}

func connect(ctx context.Context, s settings) (*lurker, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "lurker-autonotes", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint:             s.Endpoint,
		HTTPClient:           &http.Client{Transport: bearer(s.Token), CheckRedirect: stayPut, Timeout: 90 * time.Second},
		DisableStandaloneSSE: true,
	}, nil)
	if errors.Is(err, errToken) {
		return nil, errToken
	} else if err != nil {
		return nil, fmt.Errorf("lurker does not answer at %s (%w)", s.Endpoint, err)
	}
	l := &lurker{session, map[string]*mcp.Tool{}}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			session.Close()
			return nil, fmt.Errorf("listing lurker's tools: %w", err)
		}
		l.tools[tool.Name] = tool
	}
	return l, nil
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		return nil, errToken
	}
	return response, err
}

// stayPut keeps a redirect from taking a secret to another host.
func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

type arguments = map[string]any

// refusal is a tool's own answer that it did nothing, unlike a failure to reach the tool.
type refusal struct {
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return "lurker answered: " + cmp.Or(r.Message, r.Code) }

// call runs a tool and decodes the JSON text that it returns.
func call[T any](ctx context.Context, l *lurker, tool string, args arguments) (value T, err error) {
	result, err := l.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return value, fmt.Errorf("asking lurker for %s: %w", tool, err)
	}
	var payload []byte
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			payload = append(payload, text.Text...)
		}
	}
	// Both kinds of failure name an error: a result marked isError, and one with ok:false.
	if refused := new(refusal); json.Unmarshal(payload, refused) == nil && refused.Code != "" {
		return value, refused
	}
	if result.IsError || json.Unmarshal(payload, &value) != nil {
		return value, fmt.Errorf("the answer to %s is not one that lurker gives", tool)
	}
	return value, nil
}

func (l *lurker) canWrite() bool { return l.tools["set_nick_note"] != nil }

type network struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Nick    string `json:"nick"`
	Buffers []buffer
}

type buffer struct {
	NetworkID int64  `json:"networkId"`
	Target    string `json:"target"`
	Kind      string `json:"kind"`
	Encrypted bool   `json:"e2e"`
}

// networks returns the networks that have something a model may read, each with those buffers.
func (l *lurker) networks(ctx context.Context) (readable []network, err error) {
	networks, err := call[[]network](ctx, l, "list_networks", arguments{})
	if err != nil {
		return nil, err
	}
	buffers, err := call[[]buffer](ctx, l, "list_buffers", arguments{})
	for _, n := range networks {
		for _, b := range buffers {
			if b.NetworkID == n.ID && !b.Encrypted {
				n.Buffers = append(n.Buffers, b)
			}
		}
		if len(n.Buffers) > 0 {
			readable = append(readable, n)
		}
	}
	return readable, err
}

func (l *lurker) note(ctx context.Context, network int64, nick string) (string, error) {
	result, err := call[struct{ Note string }](ctx, l, "get_nick_note", arguments{"networkId": network, "nick": nick})
	return result.Note, err
}

// setNote is the program's only write.
func (l *lurker) setNote(ctx context.Context, network int64, nick, note string) error {
	_, err := call[struct{}](ctx, l, "set_nick_note", arguments{"networkId": network, "nick": nick, "note": note})
	return err
}
