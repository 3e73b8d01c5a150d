"""The `upsolve` command."""

import gc
import os
import sys

lazy from django.core.management import execute_from_command_line

USAGE = """\
usage: upsolve COMMAND [options]

  serve      run the web server and the job runner
  demo       load the simulated demo course
  import     add a judge's files, tables, rosters or problem packages to a course
  account    give someone a password and a place in a course
  token      make someone an instructor and print an API token
  train      retrain a course's tracing or difficulty model
  predict    chances of solving, for rows of student and problem
  estimate   difficulty of problems, from statements and solutions
  export     mastery, recommendations, submissions, problems or students as CSV
  backup     write the database, models and uploads to one file
  restore    read such a file into an empty installation

`upsolve COMMAND --help` explains one. `upsolve help` lists Django's commands too."""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(USAGE)
        return
    gc.set_threshold(50_000)  # so that loading libraries and rows is not spent on collecting
    # Set outright: another Django project's settings may be named in the user's shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "upsolve.config.settings"
    execute_from_command_line(["upsolve", *sys.argv[1:]])


if __name__ == "__main__":
    main()
