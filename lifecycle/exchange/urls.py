from django.urls import include, path

from lifecycle.exchange import views
from lifecycle.exchange.api import environments, proposals

api = [
    path("environments/", environments.Environments.as_view(), name="api-environments"),
    path("environments/<slug:slug>/", environments.OneEnvironment.as_view(), name="api-environment"),
    path("environments/<slug:slug>/versions/", environments.Designs.as_view(), name="api-designs"),
    path("environments/<slug:slug>/versions/<int:number>/", environments.OneDesign.as_view(), name="api-design"),
    path("environments/<slug:slug>/scopes/", environments.Scopes.as_view(), name="api-scopes"),
    path("environments/<slug:slug>/scopes/<int:number>/", environments.OneScope.as_view(), name="api-scope"),
    path("environments/<slug:slug>/proposals/", proposals.Proposals.as_view(), name="api-proposals"),
    path("proposals/<uuid:public_id>/", proposals.OneProposal.as_view(), name="api-proposal"),
    path("proposals/<uuid:public_id>/approve/", proposals.Approve.as_view(), name="api-approve-proposal"),
    path("proposals/<uuid:public_id>/decline/", proposals.Decline.as_view(), name="api-decline-proposal"),
    path("proposals/<uuid:public_id>/withdraw/", proposals.Withdraw.as_view(), name="api-withdraw-proposal"),
    path("proposals/<uuid:public_id>/comments/", proposals.Comments.as_view(), name="api-proposal-comments"),
]

urlpatterns = [
    path("environments/import/", views.import_environment, name="import-environment"),
    path("environments/<uuid:public_id>/file/", views.environment_file, name="environment-file"),
    path("environments/<uuid:public_id>/file/download/", views.download, name="download-environment"),
    path("api/v1/", include(api)),
]
