"""No way of naming an output loses a file, and no way of stopping leaves one behind."""

import os
import signal
import subprocess

from test_table import REFERENCE, Tables, as_csv, houses, parsed

MODEL = REFERENCE / "table-1.safetensors"


class Outputs(Tables):
    def setUp(self):
        super().setUp()
        self.rows = as_csv(houses(20))
        self.table = self.write("t.csv", self.rows)

    def shell(self, arguments):
        """`m` is the model, and t.csv the table."""
        command = f'"$POSSIBILITY" {arguments}'
        environment = {**os.environ, "m": str(MODEL)}
        return subprocess.run(
            command, shell=True, cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def test_the_input_is_never_the_output(self):
        os.link(self.table, self.folder / "hard")
        os.symlink("t.csv", self.folder / "soft")
        for arguments in (
            'predict "$m" - --out t.csv < t.csv',
            'predict "$m" /dev/stdin --out ./t.csv < t.csv',
            'predict "$m" t.csv --out hard',
            'predict "$m" t.csv --out absent/../t.csv',
            'predict "$m" soft --out t.csv',
            'predict "$m" t.csv >> t.csv',
            'predict "$m" - --out /dev/stdout < t.csv >> soft',
            "score - --out t.csv < t.csv",
            "fit - --target price --out t.csv < t.csv",
            "fit - --target price --out model --report t.csv < t.csv",
            "fit t.csv --target price --out model --report ./model",
            "fit t.csv --target price --out model >> t.csv",
        ):
            with self.subTest(arguments):
                self.assertIn("this command also uses that file", self.shell(arguments).stderr)
                self.assertEqual(self.table.read_text(), self.rows)

    def test_a_log_is_added_to_and_never_replaced(self):
        answers = self.shell('predict "$m" t.csv').stdout
        for arguments, added in (
            ('predict "$m" t.csv --out /dev/stdout >> log', answers),
            ('predict "$m" - --out - < t.csv >> log', answers),
            ('predict "$m" t.csv --out /dev/fd/3 3>> log', ""),
            ("fit t.csv --target price --out /dev/stdout >> log", ""),
        ):
            with self.subTest(arguments):
                log = self.write("log", "earlier\n")
                self.assertEqual(self.shell(arguments).returncode, 0 if added else 1)
                self.assertEqual(log.read_text(), "earlier\n" + added)

    def test_a_read_only_file_stays(self):
        kept = self.write("kept", "old")
        kept.chmod(0o444)
        for command in ('predict "$m" t.csv', "fit t.csv --target price"):
            self.assertIn("kept: it is read-only", self.shell(f"{command} --out kept").stderr)
        self.assertEqual(kept.read_text(), "old")

    def test_notes_do_not_land_in_the_output_when_standard_error_is_closed(self):
        self.write("z.csv", "cat,dog\n0.5,1.5\n")
        self.assertEqual(self.shell("score z.csv --out scores 2>&-").returncode, 0)
        self.assertEqual((self.folder / "scores").read_text(), self.shell("score z.csv").stdout)
        self.assertEqual(len(parsed((self.folder / "scores").read_text())), 1)
        self.assertEqual(self.shell("score z.csv >&-").returncode, 1)

    def test_a_signal_leaves_nothing_behind(self):
        command = [os.environ["POSSIBILITY"], "predict", MODEL, "-", "--out", self.folder / "out"]
        for stop in (signal.SIGTERM, signal.SIGKILL):
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=subprocess.PIPE
            ) as process:
                # This returns only when the pipe has been drained, long after the output is opened.
                process.stdin.write(self.rows.encode() * 300)
                process.stdin.flush()
                process.send_signal(stop)
            self.assertEqual([path.name for path in self.folder.iterdir()], ["t.csv"])
