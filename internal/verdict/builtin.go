package verdict

// builtIn holds the dialects that need no configuration. Where signatures
// overlap, the more telling one comes first.
var builtIn = []Dialect{
	{
		Name: "status",
		Shapes: []Shape{
			{
				When:    []Test{{[]string{"status"}, `"ok"`}},
				Needs:   []Test{{[]string{"operationId", "httpStatus", "truncated", "pagination"}, "present"}},
				AnyKeys: true, OK: true,
			},
			{
				When:    []Test{{[]string{"status"}, `"dry_run"`}},
				AnyKeys: true, OK: true,
				Means: Meaning{Code: "dry_run", Ran: No, Meaning: "it was a preview, and nothing was submitted"},
			},
			{
				When:    []Test{{[]string{"status"}, `"api_error"`}},
				Needs:   []Test{{[]string{"operationId"}, "present"}, {[]string{"httpStatus"}, "present"}},
				AnyKeys: true, Means: apiError,
			},
			{When: []Test{{[]string{"status"}, `"api_error"`}}, Means: apiError},
			{
				When:      []Test{{[]string{"status"}, `"error"`}},
				Means:     Meaning{Ran: Maybe, Meaning: "the code does not say how far the call got"},
				PinnedRan: No,
			},
			{
				When:  []Test{{[]string{"status"}, `"confirmation_required"`}},
				Needs: []Test{{[]string{"operationId"}, "present"}},
				Token: "confirmationToken",
				Means: Meaning{Code: "confirmation_required", Ran: No, Next: Fix, Meaning: "the action waits for approval",
					Hint: "Approval takes the confirmationToken of the reply; without one, ask the server's operator how to approve."},
			},
			{
				When:  []Test{{[]string{"status"}, `"declined"`}},
				Needs: []Test{{[]string{"operationId"}, "present"}},
				Means: declined,
			},
			{
				When:  []Test{{[]string{"status"}, `"not_found"`}},
				Needs: []Test{{[]string{"operationId"}, "present"}},
				Means: Meaning{Code: "not_found", Ran: No, Next: Fix, Meaning: "the server knows no such operationId", Hint: hintOperation},
			},
		},
		Keys: []string{"status", "operationId", "httpStatus", "headers", "data", "truncated", "code", "message",
			"confirmationToken", "expiresAt", "safety"},
		Code:           []string{"code"},
		Message:        []string{"message", "data.detail", "data.message", "data.error.message", "data.error", "data.title", "data"},
		Details:        []string{"details", "data.errors", "data.detail", "data.error.details"},
		Status:         []string{"status"},
		UpstreamStatus: []string{"httpStatus"},
		Truncated:      []string{"truncated"},
		Codes: []Meaning{
			{Code: "invalid_request", Ran: No, Next: Fix, Meaning: "the arguments do not match the operation",
				Hint: "Mend the arguments as the message says; the same call will fail again."},
			{Code: "unknown_operation", Ran: No, Next: Fix, Meaning: "the server knows no such operationId", Hint: hintOperation},
			{Code: "authentication_required", Ran: No, Next: Login, Meaning: "the server has no usable credentials for its API", Hint: hintLogin},
			{Code: "selector_page_truncated", Ran: No, Next: Narrow, Meaning: "the selector matched too much to be resolved",
				Hint: "Narrow the selector, for example to one TLD at a time."},
			{Code: "tool_error", Ran: No, Next: Fix, Meaning: "the server refused the call before it reached the API",
				Hint: "The message says what to change."},
		},
	},
	{
		Name: "ok-flag",
		Shapes: []Shape{{
			When:  []Test{{[]string{"ok", "success"}, "false"}, {[]string{"error", "error_code"}, "present"}},
			Needs: []Test{{[]string{"data"}, "absent"}},
		}},
		Keys: []string{"ok", "success", "error", "error_code", "error_description", "error_message", "errors", "code", "message",
			"description", "detail", "details", "data", "needed", "provided", "warning", "response_metadata", "parameters", "retry_after"},
		Code:       []string{"error_code", "error.code", "code", "error"},
		Message:    []string{"error.message", "error", "message", "error_message", "error_description", "description", "detail"},
		Details:    []string{"details", "error.details", "errors", "response_metadata.messages"},
		RetryAfter: []string{"retry_after", "parameters.retry_after"},
	},
	{
		Name:           "object-error",
		Shapes:         []Shape{{When: []Test{{[]string{"object"}, `"error"`}}}},
		Keys:           []string{"object", "status", "code", "message", "type", "param", "details", "additional_data"},
		Code:           []string{"code"},
		Message:        []string{"message"},
		Details:        []string{"details", "additional_data"},
		UpstreamStatus: []string{"status"},
	},
	{
		Name: "problem",
		Shapes: []Shape{{
			When:  []Test{{[]string{"status"}, "failing"}},
			Needs: []Test{{[]string{"type", "title", "detail"}, "text"}},
		}},
		Keys:           []string{"type", "title", "status", "detail", "instance", "code", "errors", "invalid-params", "invalid_params"},
		Code:           []string{"code"},
		Message:        []string{"detail", "title"},
		Details:        []string{"errors", "invalid-params", "invalid_params"},
		UpstreamStatus: []string{"status"},
	},
	{
		Name: "graphql",
		Shapes: []Shape{
			{When: []Test{{[]string{"errors"}, "list"}, {[]string{"data"}, "null"}}},
			{
				When:  []Test{{[]string{"errors"}, "list"}, {[]string{"data"}, "absent"}},
				Needs: []Test{{[]string{"errors.#(locations)", "errors.#(path)", "errors.#(extensions)"}, "present"}},
			},
		},
		Keys:    []string{"errors", "data", "extensions"},
		Code:    []string{"errors.0.extensions.code", "errors.0.type"},
		Message: []string{"errors.0.message", "errors.0"},
		Details: []string{"errors"},
	},
	{
		Name: "error-object",
		Shapes: []Shape{
			{When: []Test{{[]string{"error.code", "error.name", "error.message"}, "present"}}},
			{When: []Test{{[]string{"error"}, "text"}}},
		},
		Keys:           []string{"error", "error_description"},
		Code:           []string{"error.code", "error.name", "error"},
		Message:        []string{"error.message", "error", "error_description", "message"},
		Details:        []string{"error.details", "details", "error_description", "message"},
		UpstreamStatus: []string{"error.status", "error.statusCode", "error.code"},
		RetryAfter:     []string{"error.retry_after", "error.details.retry_after"},
		Codes: []Meaning{
			{Code: validationFailed, Ran: No, Next: Fix, Meaning: "the arguments failed validation", Hint: hintArguments},
			{Code: "not_found", Ran: Yes, Next: Fix, Meaning: "the tool looked, and found no such record",
				Hint: "Check the id, and that the record belongs to the token's workspace."},
			{Code: "conflict", Ran: Yes, Next: Fix, Meaning: "the tool met a record that is in the way",
				Hint: "An external id may be taken, or an idempotency key was used before with other arguments."},
			{Code: "unprocessable_entity", Ran: Yes, Next: Fix, Meaning: "the tool applied a business rule, which said no",
				Hint: "Look at the record's status: it may not allow this operation."},
			{Code: insufficientScope, Ran: No, Next: Login, Meaning: "the token does not reach this tool", Hint: hintScope},
			{Code: "insufficient_permission", Ran: No, Next: Permission, Meaning: "the person lacks the permission that the tool needs", Hint: hintPermission},
			{Code: "method_not_allowed", Ran: No, Next: Fix, Meaning: "the route does not support the tool's operation",
				Hint: "Look for another tool with `mcpdig tools SERVER`."},
			{Code: "user_declined", Ran: No, Next: None, Meaning: "the confirmation was declined or cancelled", Hint: hintDeclined},
			{Code: "confirmation_required", Ran: No, Next: Fix, Meaning: "the tool needs a confirmation that this client could not be asked for",
				Hint: "Confirming takes revision 2026-07-28 with elicitation forms: use --protocol 2026-07-28, and keep elicitation in --capabilities."},
			{Code: "confirmation_replayed", Ran: No, Next: Fix, Meaning: "the confirmation had been used before",
				Hint: "Call the tool again without requestState, and it will ask afresh."},
			{Code: "confirmation_unavailable", Ran: No, Next: Wait, Meaning: "the server could not take the confirmation just then", Hint: hintWait},
		},
	},
}

const (
	hintOperation = "Find the right operationId with the server's search_operations tool."
	hintDeclined  = "Nothing changed. Call again if you want it after all."
)

var (
	apiError = Meaning{Code: "api_error", Ran: Yes, Meaning: "the call reached the API behind the server, which answered with an error"}
	declined = Meaning{Code: "declined", Ran: No, Next: None, Meaning: "the confirmation was declined", Hint: hintDeclined}
)
