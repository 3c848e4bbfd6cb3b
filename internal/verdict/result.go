package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

const serverAnswered = "the server handled it, and this is its answer"

// result judges the result of a valid reply.
func (j *judge) result(result object) {
	method := j.last.Request.Method
	kind := result.get("resultType")
	task, created := taskIn(method, result)
	switch j.v.typed = present(kind); {
	case task.exists():
		j.taskState(task, created)
	case method == mcp.TaskResult:
		j.taskOutcome(result)
	case kind.Str == "task":
		j.invalid("the result is a task, which a reply to " + excerpt(method) + " may not be")
	// The official Go SDK drops the resultType when it asks this way on 2025.
	case kind.Str == string(InputRequired), !present(kind) && result.get("inputRequests").IsObject():
		j.inputRequired(result)
	case present(kind) && kind.Str != "complete":
		j.invalid("the result has the unknown resultType " + excerpt(kind.Raw))
	case overfull(result, method):
		j.invalid(fmt.Sprintf("the result lists more than %d entries", maxEntries))
	case method == mcp.CallTool, method == "" && looksLikeTool(result):
		j.toolResult(result)
	case mcp.ListField[method] != "":
		j.listing(result)
	default:
		j.succeed(serverAnswered)
		j.v.Data, j.v.Payload = j.v.Result, result.raw
		if method == mcp.ReadResource {
			j.resourceContents(result)
		}
		if method == mcp.GetPrompt {
			for _, message := range result.children("messages") {
				j.attach(message.child("content"))
			}
		}
	}
}

func overfull(result object, method string) bool {
	return slices.ContainsFunc([]string{"content", "contents", "messages", mcp.ListField[method]}, func(field string) bool {
		count := 0
		for range result.outline(field).Elements() {
			if count++; count > maxEntries {
				return true
			}
		}
		return false
	})
}

func looksLikeTool(result object) bool {
	return result.get("content").IsArray() || result.get("structuredContent").Exists() || result.get("isError").Exists()
}

func (j *judge) resourceContents(result object) {
	var texts []string
	for _, contents := range result.children("contents") {
		if text := contents.get("text"); text.Type == gjson.String {
			texts = append(texts, text.Str)
		} else {
			j.v.Attachments = append(j.v.Attachments, resourceAttachment(contents))
		}
	}
	j.v.Payload = strings.Join(texts, "\n")
}

// attach keeps a content block that is not text.
func (j *judge) attach(block object) {
	a := Attachment{Kind: block.get("type").Str, MIMEType: block.get("mimeType").Str}
	switch a.Kind {
	case "image", "audio":
		a.Base64 = block.get("data").Str
	case "resource_link":
		a.Kind, a.URI = "link", block.get("uri").Str
	case "resource":
		a = resourceAttachment(block.child("resource"))
	default:
		return
	}
	j.v.Attachments = append(j.v.Attachments, a)
}

func resourceAttachment(contents object) Attachment {
	a := Attachment{Kind: "resource", MIMEType: contents.get("mimeType").Str, URI: contents.get("uri").Str, Text: contents.get("text").Str}
	if blob := contents.get("blob"); present(blob) {
		a.Kind, a.Base64 = "blob", blob.Str
	}
	return a
}

// listing joins the items of every page, of which last is the last.
func (j *judge) listing(last object) {
	method := j.last.Request.Method
	field := mcp.ListField[method]
	switch items := last.get(field); {
	case !items.Exists():
		j.warn(warnMalformed, fmt.Sprintf("the result has no %s array", field))
	case present(items) && !items.IsArray():
		j.invalid(fmt.Sprintf("the result's %s is not an array: %s", field, excerpt(items.Raw)))
		return
	}

	var pages []object
	for _, e := range j.earlier {
		if e.Request.Method == method && e.Failure == nil && succeeded(e.Response.Status) {
			pages = append(pages, objectOf(bodyOutline(e)).child("result"))
		}
	}
	var items []rawjson.Value
	seen, cursors := map[string]rawjson.Value{}, map[string]bool{}
	for _, page := range append(pages, last) {
		for _, item := range elements(page.get(field)) {
			key, value := cmp.Or(item.Get(identityField(method)).Str, item.Raw), rawjson.Value(item.Raw)
			if first, twice := seen[key]; !twice {
				seen[key], items = value, append(items, value)
			} else if !rawjson.Equal(first, value) {
				j.warn(warnDuplicate, fmt.Sprintf("two different items are listed as %s; only the first is kept", excerpt(key)))
			}
		}
		if cursor := page.get("nextCursor"); present(cursor) {
			if cursors[cursor.String()] {
				j.warn(warnCursorLoop, fmt.Sprintf("the cursor %s came twice, so the listing ends there and may be incomplete", excerpt(cursor.Raw)))
			}
			cursors[cursor.String()] = true
		}
	}
	j.succeed(serverAnswered)
	j.v.Data = rawjson.Array(items...)
	j.v.Payload = string(j.v.Data)
}

// identityField names the field that tells the items of a listing apart.
func identityField(method string) string {
	switch method {
	case mcp.ListResources:
		return "uri"
	case mcp.ListTemplates:
		return "uriTemplate"
	}
	return "name"
}
