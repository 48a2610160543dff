/** Ends a run with the names of the tests that were skipped, as for lack of a program, a sandbox or a database. */
export default class SkippedReporter {
  onInit({ config }) {
    this.isFiltered = config.testNamePattern !== undefined;
  }

  onTestRunEnd(modules) {
    const lines = modules.flatMap((module) =>
      [...module.children.allTests("skipped")].map((test) => `  ${module.relativeModuleId}: ${test.fullName}`),
    );
    if (lines.length === 0 || this.isFiltered) return;
    console.log(["Skipped, because this machine lacks something that they need:", ...lines].join("\n"));
  }
}
