package mcp

import (
	"context"
	"time"

	"lurker/bouncer"
	"lurker/internal/accounts"
)

func asks(rights accounts.Rights) bool { return rights.Ask && rights.Scope == accounts.ReadWrite }

var approvalTool = Define(Tool{Name: "check_approval", Title: "Check a pending write", Scope: accounts.Read, Local: true, Useful: asks,
	Description: `This token's writes wait for the user's approval. If that takes long, a write returns {ok:false, error:"pending", id}: ` +
		"do not repeat it, but call this. It waits for the answer, and returns {id, state, action, target, error?, message?}. state is pending, " +
		"running, done, unconfirmed (sent, with no verdict from the server), failed, denied, expired or blocked; after the last three nothing was sent."},
	checkApproval)

func checkApproval(ctx context.Context, c *bouncer.Caller, a struct {
	ID      int64 `json:"id" jsonschema:"The id that came with pending."`
	Timeout int   `json:"timeout,omitempty" default:"30" max:"50" zero:"true" jsonschema:"How many seconds to wait at most; 0 only looks."`
}) (any, error) {
	record, err := c.CheckApproval(ctx, a.ID, time.Duration(a.Timeout)*time.Second)
	if err != nil {
		return nil, err
	}
	result := object{"id": record.ID, "state": record.State, "action": record.Action, "target": orNull(record.Target)}
	if record.Error != "" {
		result["error"], result["message"] = record.Error, record.ErrorMessage
	}
	return result, nil
}
