from django.urls import path

from accounts.vetting.views import applying, deciding

urlpatterns = [
    path("application/", applying.application, name="application"),
    path("application/terms/", applying.accept_terms, name="accept-terms"),
    path("application/conflicts/", applying.declare_conflicts, name="declare-conflicts"),
    path("application/languages/", applying.state_languages, name="state-languages"),
    path("application/expertise/", applying.give_evidence, name="give-evidence"),
    path("application/expertise/<uuid:public_id>/", applying.amend_application, name="amend-application"),
    path("application/renew/<uuid:public_id>/", applying.renew_vetting, name="renew-vetting"),
    path("people/applications/", deciding.applications, name="applications"),
    path("people/applications/<uuid:public_id>/", deciding.decide_application, name="decide-application"),
    path("settings/terms/", deciding.edit_terms, name="edit-terms"),
]
