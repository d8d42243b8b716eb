// Command tooldoc writes the tool reference from the tool table.
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"lurker/mcp"
)

const head = `<!-- Generated from the tool table by "make generate". -->
# Tool reference

[MCP](mcp.md) describes the endpoint, the two kinds of failure, the message object and the search syntax.
[Agents](agents.md) describes the toolsets and the guard rails.
`

// Braces and angle brackets are common in the descriptions, and are meant as text.
var escape = strings.NewReplacer("<", `\<`, "|", `\|`, "*", `\*`, "[", `\[`).Replace

func main() {
	var page strings.Builder
	page.WriteString(head)
	for _, tool := range mcp.Tools() {
		fmt.Fprintf(&page, "\n## %s\n\n%s %s\n", tool.Name, needs(tool), escape(tool.Description))
		if len(tool.Schema.PropertyOrder) > 0 {
			page.WriteString("\n| Argument | Type | |\n|---|---|---|\n")
		}
		for _, name := range tool.Schema.PropertyOrder {
			property := tool.Schema.Properties[name]
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, kind(property, slices.Contains(tool.Schema.Required, name)), escape(property.Description))
		}
	}
	if err := os.WriteFile(os.Args[1], []byte(page.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

func needs(tool mcp.Tool) string {
	if tool.Toolset != "" {
		return fmt.Sprintf("Scope: `%s`. Toolset: `%s`.", tool.Scope, tool.Toolset)
	}
	return fmt.Sprintf("Scope: `%s`.", tool.Scope)
}

func kind(property *jsonschema.Schema, required bool) string {
	facts := []string{property.Type}
	if required {
		facts = append(facts, "required")
	}
	if property.Default != nil {
		facts = append(facts, "default "+string(property.Default))
	}
	if property.Maximum != nil {
		facts = append(facts, fmt.Sprint("at most ", *property.Maximum))
	}
	return strings.Join(facts, ", ")
}
