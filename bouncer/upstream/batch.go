package upstream

import "strings"

const maxBatches = 256

// batch is an open BATCH.
type batch struct {
	request  *request
	gap      *gap // set if it holds history
	response bool // it carried the label
}

func (b *batch) isHistory() bool { return b != nil && b.gap != nil }

func (c *conn) onBatch(in *incoming) {
	if reference, opens := strings.CutPrefix(in.Params[0], "+"); opens {
		b := &batch{request: in.request, response: in.Tags["label"] != ""}
		if in.Param(1) == "chathistory" {
			b.gap = &gap{target: in.Param(2)}
		}
		if len(c.batches) < maxBatches {
			c.batches[reference] = b
		}
	} else if reference = strings.TrimPrefix(reference, "-"); c.batches[reference] != nil {
		in.closes = c.batches[reference]
		if delete(c.batches, reference); in.closes.isHistory() {
			c.continueGap(in.closes.gap)
		}
	}
}

// endsLabeledResponse reports whether a line is all of the response to a label, or closes it.
func (in *incoming) endsLabeledResponse() bool {
	if in.Command == "BATCH" {
		return in.closes != nil && in.closes.response
	}
	return in.Tags["label"] != ""
}
