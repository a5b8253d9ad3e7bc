import html
import re

from tests.support.studies import launch


def test_tabs_keep_the_chosen_mode_and_plan(admin, database, stimuli):
    def tabs(address):
        bar = re.search(r'aria-label="Study">(.*?)</nav>', admin.get(address).text, re.DOTALL)[1]
        return [html.unescape(link) for link in re.findall(r'href="(.*?)"', bar)]

    launch(database)
    kept = tabs("/studies/study/balance?mode=pilot&plan=1&page=2")
    assert {link.partition("?")[2] for link in kept} == {"mode=pilot&plan=1"}
    assert "/studies/study/balance" in tabs("/studies/study/participants?mode=preview")
