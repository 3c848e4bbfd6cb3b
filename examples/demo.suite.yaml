# yaml-language-server: $schema=../docs/suite.schema.json
# Every shape of reply that the demo server has. Those of its sign-in are in demo-auth.suite.yaml.
name: demo
server: demo
protocol: [2026-07-28, 2025-11-25]

tests:
  # Results
  - name: text
    call: echo
    args: {message: hello}
    expect: {data: hello}
  - name: a list with structured content
    call: list_emails
    args: {status: failed}
    expect: [data.total = 1, data.emails.0.id = em_3, result.structuredContent exists]
    snapshot: true
  - name: a write
    call: send_email
    args: {to: a@example.org, subject: Hi, body: Hello}
    expect: [data.id matches ^em_]
    capture: {sent: data.id}
    snapshot: true
  - name: what was written can be read
    call: get_email
    args: {id: "${sent}"}
    expect: {data.id: "${sent}", data.subject: Hi}
    snapshot: true
  - name: a failed e-mail is queued again
    call: reprocess_email
    args: {id: em_3}
    expect: {data.status: queued}
  - name: a setting changes
    call: update_setting
    args: {name: signature, value: Bye}
    expect: {data.signature: Bye}
  - name: a result after progress
    call: export_mailbox
    args: {steps: 2, delay_ms: 1}
    expect: [data contains em_1]
  - name: a result that a task ends in
    call: audit_mailbox
    args: {steps: 2, delay_ms: 1}
    expect: [task.status = completed, data.checked >= 4]
  - name: an image
    call: get_attachment
    args: {name: logo.png}
    expect: {result.content.1.type: image}
    snapshot: result.content
  - name: a sound
    call: get_attachment
    args: {name: voicemail.wav}
    expect: {result.content.1.type: audio}
    snapshot: result.content
  - name: an embedded blob
    call: get_attachment
    args: {name: archive.bin}
    expect: {result.content.1.type: resource}
    snapshot: result.content
  - name: a wrapped API's answer
    call: get_domain
    args: {domain: example.org}
    expect: {status: ok, upstream_status: 200, data.data.name: example.org}
    snapshot: true
  - name: a page
    call: list_domains
    expect: [data.data.results.# = 5, truncated absent]
    snapshot: true
  - name: an empty page
    call: list_domains
    args: {page: 99}
    expect: {data.data.results: []}
  - name: a truncated page
    call: list_domains
    args: {pageSize: 100}
    expect: {truncated: true, warnings.0.code: truncated}
    snapshot: true
  - name: chosen fields
    call: portfolio_query
    args: {fields: [name], pageSize: 120}
    expect: {data.results.#: 120, data.results.0: {name: example.org}}
  - name: a truncated query
    call: portfolio_query
    args: {pageSize: 500}
    expect: {truncated: true}
  - name: a preview
    call: bulk_preview
    args: {templateType: domain_update_bulk, selector: {tld: test}}
    expect: {status: dry_run, ran: no, data.matched: 2}
    snapshot: true
  - name: a search
    call: search_operations
    args: {query: Wallet}
    expect: {data.data.#: 1}
  - name: an operation's description
    call: describe_operation
    args: {operationId: get_wallet}
    expect: {data.data.path: /v1/wallet}
  - name: an operation
    call: call_operation
    args: {operationId: get_wallet}
    expect: {data.data.balance: 10000}

  # Failures flagged isError, in the error-object dialect
  - name: not found
    call: get_email
    args: {id: em_404}
    expect: {class: tool_error, code: not_found, ran: yes, envelope: error-object}
    snapshot: true
  - name: validation failed
    call: send_email
    args: {to: billing, subject: Hi, body: Hello}
    expect: {class: tool_error, code: validation_failed, ran: no, next: fix}
    snapshot: true
  - name: a conflict
    call: send_email
    args: {to: a@example.org, subject: Hi, body: Hello, external_id: invoice-1001}
    expect: {class: tool_error, code: conflict, ran: yes}
  - name: unprocessable
    call: reprocess_email
    args: {id: em_1}
    expect: {class: tool_error, code: unprocessable_entity, ran: yes}
  - name: a missing scope
    call: update_setting
    args: {name: webhook_url, value: v}
    expect: {class: tool_error, code: insufficient_scope, ran: no, next: login}
  - name: a missing permission
    call: update_setting
    args: {name: retention_days, value: v}
    expect: {class: tool_error, code: insufficient_permission, ran: no, next: permission}
  - name: a method that is not allowed
    call: update_setting
    args: {name: region, value: v}
    expect: {class: tool_error, code: method_not_allowed, ran: no}

  # Failures flagged isError, in the status dialect
  - name: an invalid request
    call: get_domain
    expect: {class: tool_error, code: invalid_request, ran: no, envelope: status}
    snapshot: true
  - name: the API is slow
    call: get_domain
    args: {domain: slow.example}
    expect: {class: tool_error, code: upstream_timeout, ran: maybe, next: check}
  - name: the API is down
    call: get_domain
    args: {domain: offline.example}
    expect: {class: tool_error, code: upstream_unavailable, ran: maybe, next: check}
  - name: the request was canceled
    call: get_domain
    args: {domain: canceled.example}
    expect: {class: tool_error, code: request_canceled, ran: maybe, next: check}
  - name: a selector that matches too much
    call: bulk_preview
    args: {templateType: domain_update_bulk}
    expect: {class: tool_error, code: selector_page_truncated, ran: no}
  - name: an unknown operation
    call: call_operation
    args: {operationId: nothing}
    expect: {class: tool_error, code: unknown_operation, ran: no}
  - name: an operation that needs a sign-in
    call: call_operation
    args: {operationId: list_invoices}
    expect: {class: tool_error, code: authentication_required, ran: no, next: login}
  - name: an operation that has a tool
    call: call_operation
    args: {operationId: renew_domain}
    expect: {class: tool_error, code: tool_error, ran: no}

  # Failures dressed as a success
  - name: the API says 402
    call: renew_domain
    args: {domain: example.net}
    expect: {class: envelope_error, code: api_error, ran: yes, upstream_status: 402}
    snapshot: true
  - name: the API says 403
    call: get_domain
    args: {domain: forbidden.example}
    expect: {class: envelope_error, code: api_error, ran: yes, upstream_status: 403}
  - name: the API says 404
    call: get_domain
    args: {domain: missing.example}
    expect: {class: envelope_error, code: api_error, ran: yes, upstream_status: 404}
  - name: the API says 429
    call: get_domain
    args: {domain: throttled.example}
    expect: {class: envelope_error, code: api_error, ran: yes, upstream_status: 429, retry_after_s: 12}
  - name: the API says 502
    call: get_domain
    args: {domain: broken.example}
    expect: {class: envelope_error, code: api_error, ran: maybe, upstream_status: 502}
  - name: no such operation
    call: describe_operation
    args: {operationId: nothing}
    expect: {class: envelope_error, code: not_found, ran: no}
    snapshot: true

  # Protocol errors
  - name: an unknown tool
    call: get_emial
    expect: {class: protocol_error, code: invalid_params, ran: no}
    snapshot: true
  - name: an unknown argument
    call: get_email
    args: {id: em_1, colour: red}
    expect: {class: protocol_error, code: invalid_params, ran: no}
  - name: an internal error
    call: get_email
    args: {id: em_5}
    expect: {class: protocol_error, code: internal_error, ran: maybe, next: check}
  - name: an unknown method
    rpc: tools/describe
    expect: {class: protocol_error, code: method_not_found, ran: no}
  - name: malformed JSON
    raw: '{"jsonrpc": oops'
    expect: {class: protocol_error, code: parse_error, ran: no, http_status: 400}
  - name: a batch
    raw: [{jsonrpc: "2.0", id: 1, method: tools/list}]
    expect: {class: protocol_error, code: invalid_request, ran: no}
  - name: a header that contradicts the body
    call: echo
    args: {message: hello}
    only: 2026-07-28
    headers: {Mcp-Name: stats}
    expect: {class: protocol_error, code: header_mismatch, ran: no}
  - name: a revision from the future
    call: echo
    args: {message: hello}
    protocol: 2099-01-01
    expect: {class: protocol_error, code: unsupported_protocol_version, ran: no}
  - name: a missing capability
    call: connect_mailbox
    args: {address: a@example.org}
    only: 2026-07-28
    capabilities: none
    expect: {class: protocol_error, code: missing_client_capability, ran: no}

  # Refusals in plain HTTP
  - name: a rate limit
    call: send_email
    args: {to: everyone@example.org, subject: Hi, body: Hello}
    expect: {class: transport_error, code: rate_limited, ran: no, next: wait, http_status: 429, retry_after_s: 30}
  - name: a busy server
    call: get_domain
    args: {domain: busy.example}
    expect: {class: transport_error, code: too_many_requests, ran: no, next: wait, http_status: 503}
  - name: a foreign origin
    call: echo
    args: {message: hello}
    headers: {Origin: "https://elsewhere.example"}
    expect: {class: transport_error, code: origin_not_allowed, ran: no, http_status: 403}
  - name: a body that is not declared as JSON
    call: echo
    args: {message: hello}
    headers: {Content-Type: text/plain}
    expect: {class: protocol_error, http_status: 415, ran: no}

  # Questions
  - name: a confirmation waits
    call: delete_email
    args: {id: em_2}
    only: 2026-07-28
    expect: {class: input_required, ran: no, questions.0.kind: form}
  - name: a confirmation is declined
    call: delete_email
    args: {id: em_2}
    only: 2026-07-28
    answer: decline
    expect: {class: tool_error, code: user_declined, ran: no}
  - name: a confirmation cannot be had
    call: delete_email
    args: {id: em_4}
    only: 2026-07-28
    expect: {class: tool_error, code: confirmation_unavailable, ran: no}
  - name: a confirmation needs the newer revision
    call: delete_email
    args: {id: em_2}
    only: 2025-11-25
    expect: {class: tool_error, code: confirmation_required, ran: no}
  - name: a confirmation is asked for by hand
    call: delete_email
    args: {id: em_2}
    only: 2026-07-28
    expect: {class: input_required}
    capture: {state: result.requestState}
  - name: a confirmation is given by hand
    rpc: tools/call
    args: &confirmed
      name: delete_email
      arguments: {id: em_2}
      requestState: ${state}
      inputResponses: {confirm: {action: accept, content: {confirm: true}}}
    only: 2026-07-28
    expect: {data.deleted: true}
  - name: a confirmation works only once
    rpc: tools/call
    args: *confirmed
    only: 2026-07-28
    expect: {class: tool_error, code: confirmation_replayed, ran: no}
  - name: an approval by token waits
    call: renew_domain
    args: {domain: example.org}
    capabilities: none
    expect: {class: input_required, ran: no, questions.0.kind: confirmation}
    snapshot: true
  - name: an approval is declined
    call: renew_domain
    args: {domain: example.org}
    answer: decline
    expect: {class: envelope_error, code: declined, ran: no}
  - name: an approval is given
    call: renew_domain
    args: {domain: example.org, years: 2}
    answer: yes
    expect: {data.data.expiresOn: 2029-03-14}
  - name: a form waits
    call: register_domain
    args: {domain: new.example}
    expect: {class: input_required, questions.0.kind: form}
  - name: a form is filled in
    call: register_domain
    args: {domain: new.example}
    answer: {email: a@example.org, years: 3, records: [A, MX]}
    expect: {upstream_status: 201, data.data.details.years: 3, data.data.details.records: [A, MX]}
  - name: the API says 409
    call: register_domain
    args: {domain: example.org}
    answer: {email: a@example.org}
    expect: {class: envelope_error, code: api_error, ran: yes, upstream_status: 409}
  - name: a page to visit waits
    call: connect_mailbox
    args: {address: a@example.org}
    expect: {class: input_required, questions.0.kind: url}

  # Listings, resources and prompts
  - name: tools
    rpc: tools/list
    expect: ['data.#(name=="echo").inputSchema type object']
  - name: resources
    rpc: resources/list
    expect: [data.#.uri contains mail://settings]
    snapshot: true
  - name: templates
    rpc: resources/templates/list
    expect: {data.0.uriTemplate: "mail://emails/{id}"}
  - name: prompts
    rpc: prompts/list
    expect: {data.#.name: [draft_reply, review_renewals]}
  - name: a text resource
    read: demo://guide
    expect: {result.contents.0.mimeType: text/markdown}
  - name: a binary resource
    read: mail://attachments/logo.png
    expect: [result.contents.0.blob type string]
  - name: a template
    read: mail://emails/{id}
    args: {id: em_1}
    expect: [result.contents.0.text contains invoice-1001]
  - name: an unknown resource
    read: mail://nothing
    expect: {class: protocol_error, code: resource_not_found, ran: no}
  - name: a prompt
    prompt: draft_reply
    args: {id: em_1, tone: brief}
    expect: {result.messages.0.role: user}
    snapshot: result.messages
  - name: an unknown prompt
    prompt: nothing
    expect: {class: protocol_error, code: invalid_params, ran: no}
  - name: what was confirmed ran once
    call: stats
    expect: [data.ran.renew_domain = 2]

cleanup:
  - name: the e-mail that was sent is deleted
    call: delete_email
    args: {id: "${sent}"}
    protocol: 2026-07-28
    answer: yes
    expect: {data.deleted: true}
