package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	maxAnswer = 32 << 20
	timeout   = 15 * time.Second // of each request, after its wait for the budgets
)

// Client makes one bot's requests. It never repeats a write by itself.
type Client struct {
	Bot
	*Budgets
	HTTP *http.Client // must follow no redirects, which would carry a token elsewhere
}

type request struct {
	url, bearer string
	body        any       // nil for a GET
	budget      *Budget   // beside that of the address
	deadline    time.Time // of the wait for them, or zero
}

// do sends a request once the budgets have room, and reads the answer into result unless that is nil.
func (c *Client) do(ctx context.Context, r request, result any) error {
	for _, budget := range []*Budget{r.budget, c.Address} {
		if err := budget.begin(ctx, 0, r.deadline); err != nil {
			return err
		}
		defer budget.end()
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	method, content := http.MethodGet, io.Reader(nil)
	if r.body != nil {
		text, err := json.Marshal(r.body)
		if err != nil {
			return err
		}
		method, content = http.MethodPost, bytes.NewReader(text)
	}
	sent, err := http.NewRequestWithContext(ctx, method, r.url, content)
	if err != nil {
		return c.unanswered(err, false)
	}
	sent.Header = http.Header{"User-Agent": {"lurker"}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if r.bearer != "" {
		sent.Header.Set("Authorization", "Bearer "+r.bearer)
	}
	response, err := c.HTTP.Do(sent)
	if err != nil {
		return c.unanswered(err, connected.Load())
	}
	defer response.Body.Close()
	body, err := c.read(response, r.budget)
	if err == nil && result != nil && json.Unmarshal([]byte(body), result) != nil {
		return errMalformed
	}
	return err
}

func (c *Client) read(response *http.Response, budget *Budget) (string, error) {
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	body := c.redact(string(raw))
	if response.StatusCode/100 != 2 {
		return "", c.heed(refusal(response.StatusCode, response.Header, body), budget)
	} else if err != nil {
		return "", c.unanswered(err, true)
	}
	return body, nil
}

// heed holds back the requests that a refusal for the rate is about.
func (c *Client) heed(e *Error, budget *Budget) *Error {
	switch {
	case !e.IsLimit():
	case e.isSlowmode(): // It binds one channel alone.
		e.RetryAfter = max(e.RetryAfter, Minute/60)
	case e.RetryAfter <= 0: // Only the limit for the address names no time.
		e.RetryAfter = Minute
		c.Address.block(e.RetryAfter)
	default:
		budget.block(e.RetryAfter)
	}
	return e
}

// unanswered keeps only the words of a transport's error, and of those not the URL.
func (c *Client) unanswered(err error, sent bool) *Error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &Error{Text: c.redact(err.Error()), Sent: sent}
}

// AwaitWrite returns when a write may go out and leave spare more. It gives up at once if that would be after
// the deadline, unless that is zero.
func (c *Client) AwaitWrite(ctx context.Context, spare int, deadline time.Time) error {
	if err := c.Write.wait(ctx, spare, deadline); err != nil {
		return err
	}
	return c.Address.wait(ctx, 0, deadline)
}

// Execute carries out an action now, or fails if its budget has no room.
func (c *Client) Execute(ctx context.Context, action Action, result any) error {
	budget := c.Write
	if action.Action == "typing" {
		budget = c.Typing
	}
	err := c.do(ctx, request{url: c.url(c.Token), body: action, budget: budget, deadline: time.Now()}, result)
	if Failure(err).Status == http.StatusNotFound { // That is also the answer to a bad token, which a read tells apart.
		if why := c.Probe(ctx, time.Now()); Failure(why).IsRevoked() {
			return why
		}
	}
	return err
}

// Probe tries the token, unless the budget has no room by the deadline.
func (c *Client) Probe(ctx context.Context, deadline time.Time) error {
	var present Events
	err := c.do(ctx, request{url: c.url("events"), bearer: c.Token, budget: c.Read, deadline: deadline}, &present)
	if err == nil && present.Cursor == "" {
		return errMalformed
	}
	return err
}

// get reads something, and waits for as long as the rate limits ask.
func get[T any](ctx context.Context, c *Client, path string, query url.Values) (result T, err error) {
	for {
		err = c.do(ctx, request{url: c.url(path) + "?" + query.Encode(), bearer: c.Token, budget: c.Read}, &result)
		if !Failure(err).IsLimit() {
			return result, err
		}
	}
}

// list reads a server's channels or members. Only their MCP forms are documented to come in pages, so it
// goes on while a page is as full as one of those, and brings something new.
func list[T comparable](ctx context.Context, c *Client, path, server string) (all []T, err error) {
	const fullPage, mostPages = 100, 10
	for range mostPages {
		page, err := get[[]T](ctx, c, path, url.Values{"server_id": {server}, "limit": {"200"}, "offset": {strconv.Itoa(len(all))}})
		if err != nil || len(page) == 0 || slices.Contains(all, page[0]) {
			return all, err
		}
		if all = append(all, page...); len(page) < fullPage || len(page) > 2*fullPage {
			break
		}
	}
	return all, nil
}

// Servers lists the servers that the bot is in.
func (c *Client) Servers(ctx context.Context) ([]Server, error) {
	return get[[]Server](ctx, c, "servers", nil)
}

// Channels lists the channels of a server that the bot can see.
func (c *Client) Channels(ctx context.Context, server string) ([]Channel, error) {
	return list[Channel](ctx, c, "channels", server)
}

// Members lists the members of a server.
func (c *Client) Members(ctx context.Context, server string) ([]User, error) {
	return list[User](ctx, c, "members", server)
}

// Channel reads one channel or DM.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	return get[Channel](ctx, c, "channels/"+url.PathEscape(id), nil)
}

// Messages reads a channel's newest messages, or those before one, newest first.
func (c *Client) Messages(ctx context.Context, channel, before string, limit int) ([]Message, error) {
	query := url.Values{"channel_id": {channel}, "limit": {strconv.Itoa(limit)}}
	if before != "" {
		query.Set("before", before)
	}
	return get[[]Message](ctx, c, "messages", query)
}

// Events reads on from a cursor. Without one it gives no events, and the cursor of the present.
func (c *Client) Events(ctx context.Context, since string) (Events, error) {
	return get[Events](ctx, c, "events", url.Values{"since": {since}})
}
