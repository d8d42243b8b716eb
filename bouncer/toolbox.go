package bouncer

import (
	"context"
	"encoding/json"

	"lurker/bouncer/link"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

// toolbox returns the link of a network that has tools of its own.
func (n *network) toolbox() (link.Toolbox, error) {
	l, err := n.currentLink()
	if err != nil {
		return nil, err
	}
	if toolbox, ok := l.(link.Toolbox); ok {
		return toolbox, nil
	}
	return nil, link.Unsupported("tools of its own")
}

func (c *Caller) toolNetwork(scope accounts.Scope, id int64) (*network, error) {
	n, err := c.network(scope, id)
	if err == nil && c.isAgent() && !c.rights.Has(accounts.Uproar) {
		return nil, fault.New(fault.Forbidden, "this needs a token with the toolset %s", accounts.Uproar)
	}
	return n, err
}

// RemoteTools lists a network's own tools, as last known.
func (c *Caller) RemoteTools(network int64) ([]link.Tool, error) {
	n, err := c.toolNetwork(accounts.Read, network)
	if err != nil {
		return nil, err
	}
	toolbox, err := n.toolbox()
	if err != nil {
		return nil, err
	}
	return toolbox.Tools(), nil
}

// CallRemoteTool calls one of them, and returns its MCP result.
func (c *Caller) CallRemoteTool(ctx context.Context, network int64, call link.ToolCall) (json.RawMessage, error) {
	n, err := c.toolNetwork(accounts.Read, network)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context) (json.RawMessage, error) {
		toolbox, err := n.toolbox()
		if err != nil {
			return nil, err
		}
		return toolbox.CallTool(ctx, call)
	}
	if !call.Write {
		return run(ctx)
	}
	d := deed{action: n.describe().Scheme + "_" + call.Name, network: n, text: string(call.Arguments), raw: call.Powerful}
	return write(ctx, c, d, run)
}
