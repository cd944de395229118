from django.urls import path

from lifecycle.portfolio.views import concerns, overview, tags

urlpatterns = [
    path("portfolio/", overview.portfolio, name="portfolio"),
    path("portfolio/scopes/", overview.scopes, name="portfolio-scopes"),
    path("portfolio/scopes/<uuid:public_id>/", overview.portfolio, name="environment-signals"),
    path("portfolio/scopes/<uuid:public_id>/tags/", tags.tag_clauses, name="tag-clauses"),
    path("portfolio/tags/", tags.tags, name="portfolio-tags"),
    path("portfolio/tags/<uuid:public_id>/", tags.tag, name="portfolio-tag"),
    path("portfolio/concerns/", concerns.concerns, name="portfolio-concerns"),
    path("portfolio/concerns/new/", concerns.record, name="record-portfolio-concern"),
    path("portfolio/concerns/<uuid:public_id>/", concerns.concern, name="portfolio-concern"),
]
