import { say } from "../words.js";
import { runTimed } from "./timed.js";

export const FEEDBACK = say("feedback_boxed");

export const run = (context) => runTimed(context, say("recognition_question"));
