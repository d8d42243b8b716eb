package mcp

import (
	"context"
	"encoding/json"
	"iter"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"lurker/bouncer"
	"lurker/internal/accounts"
	"lurker/internal/fault"
)

//go:generate go run ../internal/tooldoc ../docs/tools.md

// Effect is what a tool does to the world, for a client that decides whether to ask its user.
type Effect uint8

// The effects.
const (
	Reads   Effect = iota // changes nothing
	Adds                  // says or starts something
	Changes               // replaces or ends something
)

// Tool is an entry of the tool table.
type Tool struct {
	Name, Title, Description string
	Scope                    accounts.Scope
	Effect                   Effect
	// Local is set if the tool touches nothing but the bouncer's own records.
	Local bool
	// Toolset is the one that a token needs for this tool, if any.
	Toolset accounts.Toolset
	// Useful hides the tool from the tokens that have no use for it. It is no check: the verb makes those.
	Useful func(accounts.Rights) bool

	Schema    *jsonschema.Schema
	RawSchema json.RawMessage // stands in for Schema if that is nil
	// Run returns a value to be sent as JSON, a [Text] or a [Result].
	Run func(ctx context.Context, c *bouncer.Caller, arguments json.RawMessage) (any, error)

	expand func(*bouncer.Caller) []Tool
}

// PerCaller returns an entry of the table that stands for the tools which list gives each caller who has
// the toolset. It is called for their every tools/list, and must answer from memory.
func PerCaller(toolset accounts.Toolset, list func(*bouncer.Caller) []Tool) Tool {
	return Tool{Toolset: toolset, expand: list}
}

// toolsFor yields the table as it is for one caller, with the tools that they may not use.
func toolsFor(c *bouncer.Caller, table []Tool) iter.Seq[*Tool] {
	return func(yield func(*Tool) bool) {
		for i, entry := range table {
			tools := table[i : i+1]
			if entry.expand != nil {
				if !c.Rights().Has(entry.Toolset) {
					continue
				}
				tools = entry.expand(c)
			}
			for j := range tools {
				if !yield(&tools[j]) {
					return
				}
			}
		}
	}
}

// check returns why a caller may not use the tool.
func (t *Tool) check(c *bouncer.Caller) error {
	if t.Toolset != "" && !c.Rights().Has(t.Toolset) {
		return fault.New(fault.Forbidden, "%s needs a token with the toolset %s", t.Name, t.Toolset)
	}
	return c.Require(t.Scope)
}

// Result is the result of another server's tool, to be passed on as it came.
type Result struct {
	Content           json.RawMessage `json:"content"` // an array of content blocks
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError"`
}

// Text is a result that is not JSON.
type Text string

// Define completes a tool from a function. The fields of its argument type give the schema, and say how
// to decode: see [decoder].
func Define[Arguments any](tool Tool, run func(context.Context, *bouncer.Caller, Arguments) (any, error)) Tool {
	decoder := newDecoder(reflect.TypeFor[Arguments]())
	tool.Schema = decoder.schema
	tool.Run = func(ctx context.Context, c *bouncer.Caller, raw json.RawMessage) (any, error) {
		var arguments Arguments
		if err := decoder.decode(raw, reflect.ValueOf(&arguments).Elem()); err != nil {
			return nil, err
		}
		return run(ctx, c, arguments)
	}
	return tool
}

// Tools returns the table: the 23 tools that every read-write token has, and then those that only some have.
func Tools() []Tool {
	return slices.Concat(networkTools, historyTools, noteTools, talkTools, channelTools, assistantTools, []Tool{approvalTool})
}

// listing is the tool as tools/list shows it.
func (t *Tool) listing() any {
	var schema any = t.Schema
	if t.Schema == nil {
		schema = t.RawSchema
	}
	return object{
		"name": t.Name, "title": t.Title, "description": t.Description, "inputSchema": schema,
		"annotations": object{
			"title": t.Title, "readOnlyHint": t.Effect == Reads, "destructiveHint": t.Effect == Changes, "openWorldHint": !t.Local,
		},
	}
}

type object = map[string]any
