"""The settings of a NetBox that lives for one test run and contacts nothing by itself."""

import os

_root: str = os.environ["NETBOX_ROOT"]

ALLOWED_HOSTS = ["127.0.0.1"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "netbox", "USER": "netbox", "HOST": _root, "CONN_MAX_AGE": 300}}
REDIS = {
    "tasks": {"URL": f"unix://{_root}/redis.sock?db=0"},
    "caching": {"URL": f"unix://{_root}/redis.sock?db=1"},
}
SECRET_KEY = "only-for-tests-" * 4
API_TOKEN_PEPPERS = {1: "only-for-tests-" * 4}
ISOLATED_DEPLOYMENT = True
CENSUS_REPORTING_ENABLED = False
RELEASE_CHECK_URL = None
