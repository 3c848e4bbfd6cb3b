# Written for format version 1. Every later mcpdig must run it as it is.
version: 1
name: kept
server: demo
protocol: [2026-07-28, 2025-11-25]
envelope: status
vars: {word: hello}
x-domain: &domain {domain: example.org}
tests:
  - {name: text, call: echo, args: {message: "${word}"}, expect: {data: hello}}
  - name: write
    call: send_email
    args: {to: a@example.org, subject: Hi, body: "${missing:-Hello}"}
    expect: [data.id matches ^em_]
    capture: {sent: data.id}
    snapshot: true
  - {read: "mail://emails/{id}", args: {id: "${sent}"}}
  - {call: renew_domain, args: {<<: *domain, years: 2}, answer: yes}
  - {rpc: tools/list, expect: [data.# > 1], only: 2026-07-28}
  - {raw: "{", expect: {code: parse_error}}
  - {call: get_domain, args: *domain, envelope: none, capabilities: none}
  - {prompt: none, skip: there is no such prompt}
cleanup:
  - call: list_emails
