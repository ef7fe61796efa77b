from deroman.models.estimation.affixes import affixed


def test_a_rule_applies_to_earlier_rules_forms_and_rare_forms_are_dropped():
    rows = ["(y.+)\tb\\1\t0.5", "(b?y.+)\t\\1o|\\1a\t0.25"]
    made = affixed({"yktb": 8.0, "ktab": 8.0, "yrare": 1e-9}, rows)
    assert made == {"byktb": 4, "yktbo": 2, "yktba": 2, "byktbo": 1, "byktba": 1}
