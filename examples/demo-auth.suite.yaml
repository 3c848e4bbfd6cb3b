# yaml-language-server: $schema=../docs/suite.schema.json
# How the demo server turns callers away. Start it with: mcpdig demo --listen 127.0.0.1:8080 --auth
# MAIL_TOKEN is what `mcpdig auth token URL` prints after `mcpdig login URL --scope mail:read`.
name: demo with sign-in
server: ${DEMO_URL:-http://127.0.0.1:8080/mcp}
protocol: [2026-07-28, 2025-11-25]
token: demo-personal-token-0001

tests:
  - name: a personal token
    call: echo
    args: {message: hello}
    expect: {data: hello}
  - name: no token
    call: echo
    args: {message: hello}
    token: none
    expect: {class: transport_error, code: authentication_required, http_status: 401, ran: no, next: login}
  - name: an unknown token
    call: echo
    args: {message: hello}
    token: not-a-token-of-the-demo
    expect: {class: transport_error, code: invalid_token, http_status: 401, ran: no, next: login}
  - name: no workspace
    call: echo
    args: {message: hello}
    token: demo-no-workspace-0001
    expect: {class: transport_error, code: workspace_not_selected, http_status: 403}
  - name: not a member
    call: echo
    args: {message: hello}
    token: demo-not-a-member-0001
    expect: {class: transport_error, code: not_a_member, http_status: 403}
  - name: the authorization server is down
    call: echo
    args: {message: hello}
    token: demo-auth-down-0001
    expect: {class: transport_error, code: authorization_server_unavailable, http_status: 503}
  - name: a token that lacks a scope
    call: get_domain
    args: {domain: example.org}
    token: ${MAIL_TOKEN}
    expect: {class: transport_error, code: insufficient_scope, http_status: 403, ran: no, next: login}
  - name: a token that can only read
    call: reprocess_email
    args: {id: em_3}
    token: ${MAIL_TOKEN}
    expect: {class: tool_error, code: insufficient_scope, ran: no}
  - name: the suite's token is back
    call: echo
    args: {message: hello}
    expect: {data: hello}
