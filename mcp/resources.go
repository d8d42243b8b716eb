package mcp

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"lurker/history"
	"lurker/internal/fault"
	"lurker/internal/irctext"
)

const (
	bufferScheme     = "lurker://buffers/"
	bufferTemplate   = bufferScheme + "{network}/{target}"
	resourceLines    = 200
	resourcesPerPage = 500
	resourceNotFound = -32002 // before the stateless revision
)

// escape encodes a name as the expansion of a URI template does.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func bufferURI(network, target string) string {
	return bufferScheme + escape(network) + "/" + escape(target)
}

// conversations returns the channels and DMs that have history.
func (x *exchange) conversations() ([]*history.Buffer, map[int64]string, error) {
	buffers, err := x.caller.Buffers(0)
	names, namesErr := networkNames(x.caller)
	return slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return b.Kind == history.Server || b.LastID == 0 }), names, cmp.Or(err, namesErr)
}

func (x *exchange) listResources(p *params) ([]byte, error) {
	after, err := strconv.ParseUint(cmp.Or(p.Cursor, "0"), 10, 63)
	if err != nil {
		return nil, x.protocolError(invalidParams, "Invalid cursor")
	}
	buffers, names, err := x.conversations()
	if err != nil {
		return nil, err
	}
	// By id, since an order that talk can change would make pages skip entries.
	buffers = slices.DeleteFunc(buffers, func(b *history.Buffer) bool { return b.ID <= int64(after) })
	slices.SortFunc(buffers, func(a, b *history.Buffer) int { return cmp.Compare(a.ID, b.ID) })
	result, resources := object{}, []object{}
	if len(buffers) > resourcesPerPage {
		buffers = buffers[:resourcesPerPage]
		result["nextCursor"] = strconv.FormatInt(buffers[len(buffers)-1].ID, 10)
	}
	for _, b := range buffers {
		network := names[b.NetworkID]
		resources = append(resources, object{"uri": bufferURI(network, b.Name), "name": network + "/" + b.Name, "mimeType": "text/plain",
			"description": "The newest lines of " + b.Name + " on " + network, "annotations": object{"lastModified": irctext.FormatTime(b.LastTime)}})
	}
	result["resources"] = resources
	return x.perishable(result), nil
}

func (x *exchange) listResourceTemplates(*params) ([]byte, error) {
	return x.cacheable(object{"resourceTemplates": []object{{
		"uriTemplate": bufferTemplate, "name": "buffer", "title": "A channel or private conversation", "mimeType": "text/plain",
		"description": "The newest " + strconv.Itoa(resourceLines) + " lines of a conversation, as a transcript. network is a name or an id." + untrusted,
	}}}), nil
}

func (x *exchange) readResource(p *params) ([]byte, error) {
	buffer, err := x.bufferAt(p.URI)
	if err != nil {
		return nil, err
	} else if buffer == nil {
		problem := x.protocolError(invalidParams, "Resource not found")
		if problem.Data = (object{"uri": p.URI}); !x.isStateless() {
			problem.Code = resourceNotFound
		}
		return nil, problem
	}
	page, err := x.caller.Page(buffer, history.Window{Limit: resourceLines, Counted: countedTypes["renderable"]})
	return x.perishable(object{"contents": []object{{"uri": p.URI, "mimeType": "text/plain", "text": pageText(page, "")}}}), err
}

// bufferAt returns nil alike for a buffer that does not exist and for one that the caller may not see.
func (x *exchange) bufferAt(uri string) (buffer *history.Buffer, err error) {
	path, ours := strings.CutPrefix(uri, bufferScheme)
	path, pathErr := url.PathUnescape(path)
	if !ours || pathErr != nil {
		return nil, nil
	}
	name, target, _ := strings.Cut(path, "/")
	network, err := x.caller.FindNetwork(name)
	if err == nil {
		buffer, err = x.caller.FindBuffer(network, target)
	}
	if fault.Is(err, fault.UnknownNetwork) || fault.Is(err, fault.Forbidden) || fault.Is(err, fault.InvalidInput) {
		return nil, nil
	}
	return buffer, err
}

// complete suggests networks and targets, which the template and the prompts call by the same names.
func (x *exchange) complete(p *params) ([]byte, error) {
	const most = 100
	buffers, names, err := x.conversations()
	values, network := []string{}, p.Context.Arguments["network"]
	for _, b := range buffers {
		var value string
		if p.Argument.Name == "network" {
			value = names[b.NetworkID]
		} else if p.Argument.Name == "target" && (network == "" || strings.EqualFold(network, names[b.NetworkID])) {
			value = b.Name
		}
		if value != "" && strings.Contains(irctext.Loose.Fold(value), irctext.Loose.Fold(p.Argument.Value)) && !slices.Contains(values, value) {
			if values = append(values, value); len(values) > most {
				break
			}
		}
	}
	return encode(object{"completion": object{"values": values[:min(most, len(values))], "hasMore": len(values) > most}}), err
}
