from hypothesis import settings

pytest_plugins = [
    "tests.support.browsers",
    "tests.support.chat",
    "tests.support.databases",
    "tests.support.servers",
    "tests.support.studies",
]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
