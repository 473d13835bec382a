import Errand from "./errand.mjs";

export default class Other extends Errand {}
