package link

import (
	"context"
	"encoding/json"
)

// Toolbox is a link to a network that has MCP tools of its own.
type Toolbox interface {
	// Tools returns them as last known, without waiting for the network.
	Tools() []Tool
	// CallTool returns an MCP result.
	CallTool(context.Context, ToolCall) (json.RawMessage, error)
}

// Tool is a tool as its network describes it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
}

// ToolCall is a call of a [Tool].
type ToolCall struct {
	Name      string
	Arguments json.RawMessage
	// Write is set if the call may change something. Without it, the link makes sure that it cannot.
	Write bool
	// Powerful marks a write that goes beyond taking part in a conversation, as raw lines do on IRC.
	Powerful bool
}
