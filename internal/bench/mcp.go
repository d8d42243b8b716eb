package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

type object = map[string]any

// An mcpClient holds one keep-alive connection. It writes to the socket itself,
// because http.Client's hand-overs between goroutines would be timed as well.
type mcpClient struct {
	net.Conn
	reader *bufio.Reader
	token  string
}

func dialMCP(ctx context.Context, port, token string) (*mcpClient, error) {
	conn, err := dial(ctx, port)
	if err != nil {
		return nil, err
	}
	return &mcpClient{conn, bufio.NewReaderSize(conn, 64<<10), token}, nil
}

// request decodes the result, and says how long it took until the answer's last byte.
func (c *mcpClient) request(method string, params object, result any) (time.Duration, error) {
	call, err := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	if err != nil {
		return 0, err
	}
	wire := fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		c.RemoteAddr(), c.token, len(call), call)

	start := time.Now()
	if err := send(c, wire); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	took := time.Since(start)
	if err != nil {
		return 0, err
	}

	var answer struct{ Result json.RawMessage }
	if json.Unmarshal(body, &answer) != nil || answer.Result == nil {
		return 0, fmt.Errorf("%s: %.200s", response.Status, body)
	}
	return took, json.Unmarshal(answer.Result, result)
}

// call gives a tool's text.
func (c *mcpClient) call(tool string, args object) ([]byte, time.Duration, error) {
	var result struct {
		IsError bool
		Content []struct{ Text string }
	}
	took, err := c.request("tools/call", object{"name": tool, "arguments": args}, &result)
	if err != nil {
		return nil, 0, err
	}
	if result.IsError || len(result.Content) == 0 {
		return nil, 0, fmt.Errorf("%s failed: %.200v", tool, result.Content)
	}
	return []byte(result.Content[0].Text), took, nil
}

func (c *mcpClient) sampler(read toolRead) sampler {
	return func() (time.Duration, error) {
		text, took, err := c.call(read.tool, read.args)
		if err != nil {
			return 0, err
		}
		return took, read.check(text)
	}
}

func (c *mcpClient) callInto(tool string, args object, answer any) error {
	text, _, err := c.call(tool, args)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

// A toolList is the answer to tools/list.
type toolList struct {
	Tools []struct {
		Name        string
		InputSchema struct{ Properties object }
	}
}

// offers says whether the tool exists and takes all these arguments.
func (l toolList) offers(name string, args object) bool {
	for _, tool := range l.Tools {
		if tool.Name != name {
			continue
		}
		for arg := range args {
			if tool.InputSchema.Properties[arg] == nil {
				return false
			}
		}
		return true
	}
	return false
}
