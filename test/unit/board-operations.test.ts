import { describeOperations } from "../board/operations.js";
import { temporaryDatabases } from "../board/sqlite.js";

describeOperations(temporaryDatabases());
