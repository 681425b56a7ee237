import { describeOperations } from "../../support/board/operations.js";
import { temporaryDatabases } from "../../support/board/sqlite.js";

describeOperations(temporaryDatabases());
