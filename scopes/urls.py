from django.urls import path

from scopes.views import design, environments, grants, scope, teams, tokens

urlpatterns = [
    path("environments/", environments.environments, name="environments"),
    path("environments/new/", environments.new_environment, name="new-environment"),
    path("environments/<uuid:public_id>/settings/", environments.environment_settings, name="environment-settings"),
    path("environments/<uuid:public_id>/design/", design.design, name="environment-design"),
    path("environments/<uuid:public_id>/design/edit/", design.edit_design, name="edit-design"),
    path("environments/<uuid:public_id>/scope/", scope.scope, name="scope"),
    path("environments/<uuid:public_id>/grants/", grants.grants, name="grants"),
    path("environments/<uuid:public_id>/grants/team/", teams.grant_team, name="grant-team"),
    path("grants/<uuid:public_id>/extend/", grants.extend_grant, name="extend-grant"),
    path("grants/<uuid:public_id>/revoke/", grants.revoke_grant, name="revoke-grant"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<uuid:public_id>/revoke/", tokens.revoke_token, name="revoke-token"),
    path("people/<uuid:public_id>/revoke-tokens/", tokens.revoke_tokens_of, name="revoke-tokens-of"),
]
