"""The tracking experiment, end to end."""

import json
import statistics

import test_regression
from test_program import run


class Tracking(test_regression.Reports):
    def test_report(self):
        printed = run("reproduce", "tracking", "--seeds", 2, "--json", "--out", self.folder / "out")
        self.check_report("tracking", printed.stdout, plots=3)
        results = json.loads(printed.stdout)["results"]
        self.assertEqual(len(results), 21)

        # Both filters beat the sensor's own error of 7.1 m where the clutter is sparse.
        ours, _, true_rates, *_ = results
        self.assertEqual(true_rates["method"], "PDAF, true rates")
        for result in (ours, true_rates):
            self.assertLess(result["error"], 7.1)
            self.assertEqual(result["lost"], 0)

        pairs = zip(true_rates["seeds"]["error"], ours["seeds"]["error"], strict=True)
        differences = [theirs - own for theirs, own in pairs]
        reported = true_rates["error_difference"]
        self.assertAlmostEqual(reported["mean"], statistics.mean(differences))
        self.assertAlmostEqual(reported["standard_error"], statistics.stdev(differences) / 2**0.5)
