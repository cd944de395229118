from auditplatform.settings.numbers import whole_number

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["scopes.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["scopes.api.authentication.ReadersOnlyRead"],
    "DEFAULT_PARSER_CLASSES": ["scopes.api.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "scopes.api.schema.Schema",
    "EXCEPTION_HANDLER": "scopes.api.errors.handle_exception",
}
# For each token, and for the bad tokens of each address. All the processes of a run may share one trainer's token.
API_CALLS_A_MINUTE = {
    "trainer": whole_number("AUDITPLATFORM_TRAINER_CALLS_A_MINUTE", 12_000, "a whole number of calls"),
    "researcher": whole_number("AUDITPLATFORM_RESEARCHER_CALLS_A_MINUTE", 1_200, "a whole number of calls"),
    "bad_token": 30,
}
KNOX_TOKEN_MODEL = "knox.AuthToken"
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer"}
SPECTACULAR_SETTINGS = {
    "TITLE": "auditplatform",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay beside their field, so two that are both called `state` cannot collide.
}
