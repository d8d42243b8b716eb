# The conformance checks that cannot pass, as scenario:check. The test fails if any other fails, or if one of these passes.
server:
  # They call a fixture tool, such as test_image_content.
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general
  - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete
  - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete
  - input-required-result-basic-sampling:sep-2322-sampling-incomplete
  - input-required-result-capability-check:sep-2322-respect-client-capabilities
  - input-required-result-missing-input-response:sep-2322-missing-response-rerequests
  - input-required-result-multi-round:sep-2322-multi-round-r1
  - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete
  - input-required-result-request-state:sep-2322-request-state-incomplete
  - input-required-result-result-type:sep-2322-result-type-included
  - input-required-result-tampered-state:sep-2322-reject-tampered-state
  - input-required-result-validate-input:sep-2322-error-on-protocol-error
  - input-required-result-validate-input:sep-2322-validate-input-responses
  - json-schema-2020-12:json-schema-2020-12-tool-found
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - tools-call-audio:tools-call-audio
  - tools-call-elicitation:tools-call-elicitation
  - tools-call-embedded-resource:tools-call-embedded-resource
  - tools-call-image:tools-call-image
  - tools-call-mixed-content:tools-call-mixed-content
  - tools-call-sampling:tools-call-sampling
  - tools-call-with-logging:tools-call-with-logging
  - tools-call-with-progress:tools-call-with-progress

  # They need a tool with an x-mcp-header argument.
  - http-custom-header-server-validation:sep-2243-server-decode-base64
  - http-custom-header-server-validation:sep-2243-server-no-xmcp-tool
  - http-custom-header-server-validation:sep-2243-server-reject-invalid-param-chars
  - http-custom-header-server-validation:sep-2243-server-reject-param-mismatch
  - http-custom-header-server-validation:sep-2243-server-validate-param-match

  # They ask for a fixture prompt, or a test:// resource.
  - input-required-result-non-tool-request:sep-2322-non-tool-incomplete
  - prompts-get-embedded-resource:prompts-get-embedded-resource
  - prompts-get-simple:prompts-get-simple
  - prompts-get-with-args:prompts-get-with-args
  - prompts-get-with-image:prompts-get-with-image
  - resources-read-binary:resources-read-binary
  - resources-read-text:resources-read-text
  - resources-subscribe:resources-subscribe
  - resources-templates-read:resources-templates-read
  - resources-unsubscribe:resources-unsubscribe

  # They warn of a server without sessions, which the protocol allows.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
  - server-sse-polling:server-sse-polling-session
