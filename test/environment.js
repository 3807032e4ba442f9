// Jest's Node environment, with an ordinary global object. Jest's own is a proxy, through which each `Math` or `NaN`
// takes a call into C++, and that makes the Engine's generated code many times slower than it is outside a test.
import { constants, createContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

export default class PlainGlobalEnvironment extends TestEnvironment {
  constructor(config, context) {
    super(config, context);
    const plain = createContext(constants.DONT_CONTEXTIFY);
    for (const name of Reflect.ownKeys(this.global)) {
      const isShared = this.global[name] === globalThis[name];
      if (isShared || !(name in plain)) Reflect.set(plain, name, this.global[name]);
    }
    this.context = this.global = plain.global = plain;
  }

  /** Jest's own --bail waits for the end of the file. With BAIL set, the tests after a failure are skipped. */
  handleTestEvent({ name, test }) {
    if (name === 'test_fn_failure') this.hasFailed = true;
    if (name === 'test_start' && this.hasFailed && process.env.BAIL) test.mode = 'skip';
  }
}
