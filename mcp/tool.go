package mcp

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"lurker/bouncer"
	"lurker/internal/accounts"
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

	Schema *jsonschema.Schema
	// Run returns a value to be sent as JSON, or a [Text].
	Run func(ctx context.Context, c *bouncer.Caller, arguments json.RawMessage) (any, error)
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

// Tools returns the 23 tools that every read-write token has.
func Tools() []Tool {
	return slices.Concat(networkTools, historyTools, noteTools, talkTools, channelTools)
}

// listing is the tool as tools/list shows it.
func (t *Tool) listing() any {
	return object{
		"name": t.Name, "title": t.Title, "description": t.Description, "inputSchema": t.Schema,
		"annotations": object{
			"title": t.Title, "readOnlyHint": t.Effect == Reads, "destructiveHint": t.Effect == Changes, "openWorldHint": !t.Local,
		},
	}
}

type object = map[string]any
