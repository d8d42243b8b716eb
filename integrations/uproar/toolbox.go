package uproar

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"lurker/bouncer/link"
	"lurker/integrations/uproar/api"
	"lurker/internal/fault"
)

// Uproar's catalogue does not say which tools write, so these lists are exact, and any other tool counts as a write.
var (
	coreReads = strings.Fields(`read_channel get_message get_events search list_channels list_members list_pins get_mentions
		mem_get mem_list mem_usage`)
	coreWrites = strings.Fields(`send_message edit_message delete_message react unreact pin_message unpin_message open_dm
		send_typing mem_set mem_incr mem_delete mem_clear`)
	otherReads = strings.Fields(`list_scheduled_messages list_bookmarks is_bookmarked list_roles get_member_roles
		get_permission_reference list_dm_invites get_poll get_space list_live_spaces read_space_chat list_live_channels
		get_voice_states get_watch_party get_watch_activity`)
)

func isKnownRead(name string) bool {
	return slices.Contains(coreReads, name) || slices.Contains(otherReads, name)
}

func isCore(name string) bool {
	return slices.Contains(coreReads, name) || slices.Contains(coreWrites, name)
}

// Tools implements [link.Toolbox].
func (c *conn) Tools() []link.Tool { return *c.catalogue.Load() }

func (c *conn) fetchCatalogue(ctx context.Context) {
	if tools, err := c.api.Tools(ctx); err != nil {
		c.host.Log().Debug("could not list Uproar's tools", "error", err)
	} else if len(tools) > 0 && !reflect.DeepEqual(tools, c.Tools()) {
		c.catalogue.Store(&tools)
		c.save(catalogueKey, tools)
	}
}

// CallTool implements [link.Toolbox].
func (c *conn) CallTool(ctx context.Context, asked link.ToolCall) (json.RawMessage, error) {
	call := api.Call{Name: asked.Name, Arguments: asked.Arguments, Deadline: time.Now().Add(patience)}
	switch {
	case asked.Write && !isCore(asked.Name) && !isKnownRead(asked.Name) && !c.allWrites:
		return nil, fault.New(fault.Forbidden, "writes beyond the core tools are off for this bot; the user can switch them on in Settings, under Uproar")
	case !asked.Write && slices.Contains(coreWrites, asked.Name):
		return nil, fault.New(fault.Forbidden, "%s is a write", asked.Name)
	case !asked.Write && c.api.ReadToken == "" && !isKnownRead(asked.Name):
		return nil, fault.New(fault.Forbidden, "%s is not known to be a read, so it counts as a write; with a read token for this bot, "+
			"which the user can add in Settings, every read passes", asked.Name)
	case !asked.Write:
		call.Token = c.api.ReadToken
	}
	if call.Budget = c.budgetOf(asked.Name); call.Budget == c.api.Read {
		call.Spare = spareReads
	}
	result, err := c.api.CallTool(ctx, call)
	if failure := api.Failure(err); failure.IsRevoked() && call.Token != "" {
		return nil, fault.Decline("refused", "Uproar does not take the bot's read token any more; the user must replace or remove it")
	} else if result.IsError && strings.Contains(result.Text(), `"bot is paused"`) {
		c.noteStanding(&api.Error{Status: http.StatusForbidden, Text: "bot is paused"})
	}
	c.noteStanding(err)
	return result.Raw, declined(err)
}

// budgetOf returns the limit of the handler behind a tool, which holds beside that of MCP.
func (c *conn) budgetOf(tool string) *api.Budget {
	switch tool {
	case "edit_message":
		return c.api.Edit
	case "send_typing":
		return c.api.Typing
	case "read_channel", "get_message", "get_events", "search", "list_channels", "list_members":
		return c.api.Read
	case "mem_get", "mem_list", "mem_usage", "fetch_url", "upload_file":
		return c.api.Write
	}
	if slices.Contains(coreWrites, tool) {
		return c.api.Write
	}
	return nil
}
