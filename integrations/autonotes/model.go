package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const (
	maxTurns        = 20
	maxAnswerTokens = 16_000
	turnTimeout     = 5 * time.Minute

	timeIsUp = "There is no more reading to be had. Call propose_notes now."
)

//go:embed prompt.txt
var prompt string

// draft is a proposal as the model gave it. Nothing in it is believed until [reader.vet] has been over it.
type draft struct {
	Nick     string  `json:"nick"`
	Note     string  `json:"note"`
	Reason   string  `json:"reason"`
	Evidence []int64 `json:"evidence"`
}

// proposeTool is how the model answers. It ends the scan and writes nothing.
var proposeTool = anthropic.ToolParam{
	Name:        "propose_notes",
	Description: anthropic.String("Hand your proposals to the user for review. This ends your work."),
	InputSchema: anthropic.ToolInputSchemaParam{Required: []string{"proposals"}, Properties: json.RawMessage(`{
		"proposals": {"type": "array", "items": {
			"type": "object",
			"required": ["nick", "note", "reason", "evidence"],
			"properties": {
				"nick": {"type": "string"},
				"note": {"type": "string", "description": "The whole note, which would replace the current one."},
				"reason": {"type": "string", "description": "What is new, in one sentence."},
				"evidence": {"type": "array", "items": {"type": "integer"}, "description": "The ids of the lines that show it."}
			}
		}}
	}`)},
}

// converse shows the model the backlog and serves its reads until it proposes. spent hears of each request's tokens.
func converse(ctx context.Context, s settings, r *reader, backlog string, spent func(anthropic.Usage)) ([]draft, error) {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(s.BaseURL), option.WithAPIKey(s.Key),
		option.WithHTTPClient(&http.Client{CheckRedirect: stayPut}), option.WithRequestTimeout(turnTimeout))
	request := anthropic.MessageNewParams{
		Model:        s.Model,
		MaxTokens:    maxAnswerTokens,
		System:       []anthropic.TextBlockParam{{Text: prompt}},
		Tools:        append(r.tools(), anthropic.ToolUnionParam{OfTool: &proposeTool}),
		CacheControl: anthropic.NewCacheControlEphemeralParam(), // Every turn sends the backlog again.
	}
	reply := []anthropic.ContentBlockParamUnion{
		anthropic.NewTextBlock(fmt.Sprintf("I am %q. These are the newest lines of %q:\n%s", r.Network.Nick, r.Target, backlog)),
	}
	reminded := false
	for turn := 1; turn <= maxTurns; turn++ {
		if turn == maxTurns {
			reply = append(reply, anthropic.NewTextBlock(timeIsUp))
		}
		request.Messages = append(request.Messages, anthropic.NewUserMessage(reply...))
		answer, err := client.Messages.New(ctx, request)
		if err != nil {
			return nil, explain(err)
		}
		spent(answer.Usage)
		if err := cutShort[answer.StopReason]; err != nil {
			return nil, err
		}
		if len(answer.Content) > 0 { // The API gives empty messages but does not take them.
			request.Messages = append(request.Messages, answer.ToParam())
		}

		var drafts []draft
		if drafts, reply, err = serve(ctx, r, answer); err != nil || drafts != nil {
			return drafts, err
		}
		if len(reply) == 0 {
			if reminded {
				return nil, errors.New("the model stopped without giving its proposals")
			}
			reminded, reply = true, append(reply, anthropic.NewTextBlock("Answer by calling propose_notes, even if the list is empty."))
		}
	}
	return nil, fmt.Errorf("the model had proposed nothing after %d requests", maxTurns)
}

var cutShort = map[anthropic.StopReason]error{
	anthropic.StopReasonRefusal:                    errors.New("the model declined to read this conversation"),
	anthropic.StopReasonMaxTokens:                  errors.New("the model's answer grew too long and was cut off; scan fewer lines"),
	anthropic.StopReasonModelContextWindowExceeded: errors.New("the model has no room for this much text; scan fewer lines"),
}

// serve answers the tool calls in a message. drafts is not nil once the model has proposed, even if nothing.
func serve(ctx context.Context, r *reader, answer *anthropic.Message) (drafts []draft, results []anthropic.ContentBlockParamUnion, err error) {
	for _, block := range answer.Content {
		use, ok := block.AsAny().(anthropic.ToolUseBlock)
		if !ok {
			continue
		}
		var text string
		if use.Name != proposeTool.Name {
			text, err = r.use(ctx, use.Name, use.Input)
		} else if more := readDrafts(use.Input); more != nil {
			drafts = append(more, drafts...)
			continue
		} else {
			err = mistake("That does not fit the tool's schema. Call it again.")
		}
		if errors.As(err, new(mistake)) || errors.As(err, new(*refusal)) {
			text = err.Error()
		} else if err != nil {
			return nil, nil, err
		}
		results = append(results, anthropic.NewToolResultBlock(use.ID, text, err != nil))
	}
	return drafts, results, nil
}

func readDrafts(input json.RawMessage) []draft {
	var args struct{ Proposals []draft }
	if json.Unmarshal(input, &args) != nil {
		return nil
	}
	return args.Proposals
}

var advice = map[int]string{
	http.StatusUnauthorized:    " Check the API key in Settings.",
	http.StatusNotFound:        " Check the model and the base URL in Settings.",
	http.StatusTooManyRequests: " Wait a little, then scan again.",
}

// explain words an error that outlasted the SDK's own retries.
func explain(err error) error {
	failure, answered := errors.AsType[*anthropic.Error](err)
	if !answered {
		return fmt.Errorf("no usable answer came from the model's API (%w)", err)
	}
	said := cmp.Or(failure.Message, http.StatusText(failure.StatusCode))
	return fmt.Errorf("the model's API answered %d: “%.300s”.%s", failure.StatusCode, said, advice[failure.StatusCode])
}
