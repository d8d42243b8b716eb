package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"lurker/bouncer/link"
)

// rpc makes one JSON-RPC call. Uproar's MCP server is stateless, so there is no session to open or keep.
func (c *Client) rpc(ctx context.Context, token string, deadline time.Time, method string, params any) (json.RawMessage, error) {
	var answer struct {
		Result json.RawMessage `json:"result"`
		Error  *struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	body := map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
	if err := c.do(ctx, request{url: c.Resolve("/mcp"), bearer: token, body: body, budget: c.MCP, deadline: deadline}, &answer); err != nil {
		return nil, err
	} else if answer.Error != nil {
		return nil, &Error{Status: http.StatusBadRequest, Text: answer.Error.Message}
	}
	return answer.Result, nil
}

// Tools reads the catalogue of tools.
func (c *Client) Tools(ctx context.Context) (tools []link.Tool, err error) {
	const mostPages = 50
	params := map[string]string{}
	for range mostPages {
		var page struct {
			Tools      []link.Tool `json:"tools"`
			NextCursor string      `json:"nextCursor"`
		}
		result, err := c.rpc(ctx, c.Token, time.Time{}, "tools/list", params)
		if err == nil {
			err = json.Unmarshal(result, &page)
		}
		if err != nil {
			return nil, err
		}
		if tools, params["cursor"] = append(tools, page.Tools...), page.NextCursor; page.NextCursor == "" {
			break
		}
	}
	return tools, nil
}

// Call is a call of a tool.
type Call struct {
	Name      string
	Arguments any
	Token     string    // instead of the main one
	Budget    *Budget   // that of the handler behind the tool, if it has one
	Spare     int       // of that budget to leave
	Deadline  time.Time // of the wait for the budgets
}

// Result is what a tool has answered.
type Result struct {
	Raw     json.RawMessage `json:"-"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	IsError bool `json:"isError"`
}

// Text returns the body that the tool's handler gave.
func (r *Result) Text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

// CallTool calls a tool. A failure of the tool itself is a result.
func (c *Client) CallTool(ctx context.Context, call Call) (result Result, err error) {
	if call.Budget != nil {
		if err := call.Budget.begin(ctx, call.Spare, call.Deadline); err != nil {
			return result, err
		}
		defer call.Budget.end()
	}
	result.Raw, err = c.rpc(ctx, cmp.Or(call.Token, c.Token), call.Deadline, "tools/call", map[string]any{"name": call.Name, "arguments": call.Arguments})
	if err != nil {
		return result, err
	} else if json.Unmarshal(result.Raw, &result) != nil {
		return result, errMalformed
	}
	if said := refusal(http.StatusTooManyRequests, nil, result.Text()); result.IsError && said.RetryAfter > 0 {
		if said.Text == "MCP rate limit exceeded" {
			c.MCP.block(said.RetryAfter)
		} else if said.Text == "rate limit exceeded" && call.Budget != nil {
			call.Budget.block(said.RetryAfter)
		}
	}
	return result, nil
}
